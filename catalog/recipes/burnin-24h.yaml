name: burnin-24h
description: The standard recipe 24 times over.
basedOn: standard
repeat: 24
