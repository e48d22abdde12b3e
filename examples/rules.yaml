# For --rules, or the chart's agent.rules and agent.sensors. These go before the built-in rules.
rules:
  - {xid: 63, action: ResetGpu}
  - {code: AmdThrottled, action: Inspect, advice: Open a cooling ticket.}
  - driver: amdgpu
    match: 'VRAM is lost due to GPU reset'
    code: SiteVramLost
    action: Reboot
    meaning: A reset lost the GPU's memory.
sensors:
  - {code: PortFlapping, risesBy: 5}
