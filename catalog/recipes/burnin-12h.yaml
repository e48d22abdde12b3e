name: burnin-12h
description: The standard recipe 12 times over.
basedOn: standard
repeat: 12
