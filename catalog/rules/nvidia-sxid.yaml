# NVSwitch SXids, in the classes of NVIDIA's Fabric Manager guide. The address is the switch's.
rules:
  - sxid: [10003, 12020, 22003, 22011, 23001-23017]
    action: Reboot
    meaning: An NVSwitch had an error that is fatal to the whole fabric.
  - sxid: [11004, 11012, 11021-11023, 12021, 12023, 12028, 15008, 15011, 19049, 19055, 19057, 19059,
           19062, 19065, 19068, 19071, 19084, 20001, 20009, 20012, 22013, 24001-24003]
    action: None
    meaning: &minor An NVSwitch had an error that it recovers from.
  - sxid: [10001, 10002, 10004, 10005, 11001, 11009, 11013, 11018-11020, 12001, 12002, 12022,
           12024-12027, 12030-12032, 14017, 15001, 15006, 15009, 15010, 15012, 15013, 19047, 19048,
           19054, 19056, 19058, 19060, 19061, 19063, 19064, 19066, 19067, 19069, 19070, 20034, 22012,
           24004-24007]
    when: {severity: Fatal}
    action: ResetGpu
    meaning: An NVSwitch had an error that is fatal to one port or partition.
    advice: &reset Drain the node, then reset all its GPUs and switches, or reboot.
  - sxid: any
    when: {severity: Fatal}
    action: ResetGpu
    meaning: An NVSwitch had an error that its driver calls fatal.
    advice: *reset
  - {sxid: any, action: None, meaning: *minor }
