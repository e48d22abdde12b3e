# Repairs with every guard: by rack, at night, after the jobs, and through the BMC if need be.
apiVersion: farrier.dev/v1alpha1
kind: FleetPolicy
metadata: {name: guarded}
spec:
  priority: 20
  nodeSelector: {matchLabels: {pool: inference}}
  mode: Auto
  remediation:
    enable: true
    domainLimits:
      - {label: topology.example.com/rack, maxUnavailable: 1}
    maintenanceWindows:
      - {start: "22:00", duration: 8h, timeZone: Europe/Berlin}
    drain:
      letJobsFinish: 12h
      ignoreNamespaces: [monitoring]
    redfish:
      secretName: bmc
      address: https://{node}.bmc.example.com
