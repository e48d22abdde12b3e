name: burnin-4h
description: The standard recipe 4 times over.
basedOn: standard
repeat: 4
