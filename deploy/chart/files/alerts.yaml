# The severity critical means that a person is needed now, and warning that it can wait for working
# hours. What a repair or a burn-in itself causes, such as a reboot or a hot GPU, raises no alert.
groups:
  - name: farrier-memory
    rules:
      - alert: XeVramEvictCliff
        expr: |-
          xe_client_spilled_kib > 262144
          unless on (node) farrier_node_phase{phase=~"Repairing|BurnIn"}
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "Over 256 MiB of xe GPU memory on {{ or $labels.node $labels.instance }} has spilled to host memory, which slows jobs."
          runbook_url: docs/runbooks/XeVramEvictCliff.md
      - alert: XeVramNearFull
        expr: |-
          xe_dmem_used_bytes / xe_dmem_capacity_bytes > 0.93
          unless on (node) farrier_node_phase{phase=~"Repairing|BurnIn"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "GPU memory region {{ $labels.region }} on {{ or $labels.node $labels.instance }} is over 93 % full."
          runbook_url: docs/runbooks/XeVramNearFull.md
      # The Gpu* alerts skip the xe driver, which has the Xe* alerts, so that nothing pages twice.
      - alert: GpuVramSpill
        expr: |-
          farrier_gpu_memory_spilled_bytes{driver!="xe"} > 262144 * 1024
          unless on (node) farrier_node_phase{phase=~"Repairing|BurnIn"}
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "GPU {{ $labels.gpu }} on {{ or $labels.node $labels.instance }} has spilled over 256 MiB to host memory, which slows jobs."
          runbook_url: docs/runbooks/GpuVramSpill.md
      - alert: GpuVramNearFull
        expr: |-
          farrier_gpu_memory_used_bytes{driver!="xe"} / farrier_gpu_memory_capacity_bytes > 0.93
          unless on (node) farrier_node_phase{phase=~"Repairing|BurnIn"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The memory of GPU {{ $labels.gpu }} on {{ or $labels.node $labels.instance }} is over 93 % full."
          runbook_url: docs/runbooks/GpuVramNearFull.md

  - name: farrier-throttling
    rules:
      - alert: XeGtSustainedThrottle
        expr: |-
          xe_gt_throttle_status == 1
          unless on (node) farrier_node_phase{phase=~"Repairing|BurnIn"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "GPU {{ $labels.card }} ({{ $labels.gt }}) on {{ or $labels.node $labels.instance }} has been throttled for 10 minutes."
          runbook_url: docs/runbooks/XeGtSustainedThrottle.md
      # A GPU at its power limit is working as designed.
      - alert: GpuSustainedThrottle
        expr: |-
          max without (reason) (farrier_gpu_throttled{driver!="xe", reason!="power"}) == 1
          unless on (node) farrier_node_phase{phase=~"Repairing|BurnIn"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "GPU {{ $labels.gpu }} on {{ or $labels.node $labels.instance }} is throttled for a reason other than its power limit."
          runbook_url: docs/runbooks/GpuSustainedThrottle.md

  - name: farrier-hardware
    rules:
      # A node that Farrier has taken out of service pages only when it needs a person, also while
      # no controller is the leader. The three minutes allow for the scrapes of both programs.
      - alert: FarrierHardwareFault
        expr: |-
          farrier_fault{state="open", action=~"ResetGpu|Reboot|Inspect"}
          unless on (node) (
            last_over_time(farrier_node_phase{phase!="InService"}[15m])
            unless on (node) farrier_node_phase{phase="InService"}
          )
          unless on (node) farrier_node_needs_person{reason=~"FaultObserved|RepairProposed", severity="warning"}
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ or $labels.node $labels.instance }} has the hardware fault {{ $labels.code }}, and still accepts jobs. The fault needs the action {{ $labels.action }}."
          runbook_url: docs/runbooks/FarrierHardwareFault.md
      - alert: FarrierHardwareDegraded
        expr: |-
          farrier_fault{state="open", source="sensor", action="None"}
          unless on (node) farrier_node_phase{phase=~"Repairing|BurnIn"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.node $labels.instance }} has the fault {{ $labels.code }} on {{ $labels.device }}. Farrier only reports it."
          runbook_url: docs/runbooks/FarrierHardwareDegraded.md

  - name: farrier-repair
    rules:
      # The controller's series are missing during a change of leader, which must not end a page.
      - record: node_reason:farrier_node_needs_person:max
        expr: |-
          max by (node, reason, severity) (
            farrier_node_needs_person
            or (last_over_time(farrier_node_needs_person[5m]) unless on () farrier_node_phase)
          )
      - alert: FarrierNodeQuarantined
        expr: max by (node) (node_reason:farrier_node_needs_person:max{reason="Quarantined", severity!="warning"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} is quarantined, and accepts no new jobs until a person acts."
          runbook_url: docs/runbooks/FarrierNodeQuarantined.md
      # At a step's deadline the controller goes on or gives up, so a healthy one is never this late.
      - alert: FarrierRepairStuck
        expr: time() - max by (node, step) (farrier_repair_step_deadline_timestamp_seconds) > 300
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The repair of {{ $labels.node }} is still at the step {{ $labels.step }}, over 5 minutes after that step's deadline."
          runbook_url: docs/runbooks/FarrierRepairStuck.md
      # A quarantine, and an agent's fault on a node in service, have alerts of their own.
      - alert: FarrierNodeNeedsPerson
        expr: |-
          max by (node, reason) (node_reason:farrier_node_needs_person:max{reason!="Quarantined", severity!="warning"})
          unless on (node) (
            farrier_fault{state="open", action=~"ResetGpu|Reboot|Inspect"}
            and on (node) node_reason:farrier_node_needs_person:max{reason=~"FaultObserved|RepairProposed"}
          )
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Farrier needs a person to act on {{ $labels.node }}. The reason is {{ $labels.reason }}."
          runbook_url: docs/runbooks/FarrierNodeNeedsPerson.md
      # This has a name of its own, because kube-prometheus-stack lets a critical alert silence the
      # warnings of the same name, for every node. It leaves out a node that a person has marked
      # for RMA, and a silent agent.
      - alert: FarrierNodeNeedsPersonLater
        expr: |-
          max by (node, reason) (node_reason:farrier_node_needs_person:max{severity="warning"})
          unless on (node, reason) (
            farrier_node_needs_person{reason="Quarantined"} and on (node) farrier_node_phase{phase="RMA"}
          )
          unless on (node, reason) (
            farrier_node_needs_person{reason="HealthUnknown"}
            and on (node) time() - farrier_node_report_timestamp_seconds > 900
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Farrier needs a person to act on {{ $labels.node }}, but this can wait. The reason is {{ $labels.reason }}."
          runbook_url: docs/runbooks/FarrierNodeNeedsPersonLater.md
      - alert: FarrierBreakerTripped
        expr: max by (policy) (last_over_time(farrier_breaker_tripped[2m])) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Many nodes of policy {{ $labels.policy }} have faults at once, so Farrier has stopped tainting and draining them."
          runbook_url: docs/runbooks/FarrierBreakerTripped.md
      - alert: FarrierPolicyInvalid
        expr: min by (policy) (farrier_policy_valid) == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Policy {{ $labels.policy }} is invalid, so Farrier repairs none of its nodes."
          runbook_url: docs/runbooks/FarrierPolicyInvalid.md
      - alert: FarrierIdleCheckOverdue
        expr: max by (node) (farrier_idle_check_overdue) == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.node }} is overdue for an idle check."
          runbook_url: docs/runbooks/FarrierIdleCheckOverdue.md
      - alert: FarrierJobStalled
        expr: max by (job_namespace, job_name, rank, node) (last_over_time(farrier_job_stalled[2m])) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Job {{ $labels.job_namespace }}/{{ $labels.job_name }} has stalled.{{ if $labels.rank }} The odd rank is {{ $labels.rank }} on {{ $labels.node }}.{{ end }}"
          runbook_url: docs/runbooks/FarrierJobStalled.md
      - alert: FarrierFleetPaused
        expr: max(last_over_time(farrier_fleet_paused[2m])) == 1
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: "Farrier has been paused for over 4 hours, and is not repairing any node."
          runbook_url: docs/runbooks/FarrierFleetPaused.md

  - name: farrier-power
    rules:
      - alert: FarrierCapNotApplied
        expr: |-
          max by (node) (farrier_node_power_cap_result{result=~"blocked|error|contended"}) == 1
          unless on (node) farrier_node_phase{phase=~"Repairing|BurnIn"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Farrier cannot apply a power cap on {{ $labels.node }}."
          runbook_url: docs/runbooks/FarrierCapNotApplied.md
      - alert: FarrierPowerTwinStale
        expr: |-
          max by (node) (farrier_node_power_stale) == 1
          unless on (node) farrier_node_phase{phase=~"Repairing|BurnIn"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The power limits of {{ $labels.node }} are unknown, so power budgets count the node at its maximum."
          runbook_url: docs/runbooks/FarrierPowerTwinStale.md
      - alert: FarrierPowerDataMissing
        expr: |-
          max by (node, source) (farrier_node_power_measured) == 0 unless on (node) farrier_node_power_stale == 1
          unless on (node) farrier_node_phase{phase=~"Repairing|BurnIn"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Farrier gets no power measurement for {{ $labels.node }} from the source {{ $labels.source }}."
          runbook_url: docs/runbooks/FarrierPowerDataMissing.md
      - alert: FarrierPowerBudgetNotMet
        expr: max by (budget) (farrier_power_budget_state{state=~"Unmet|Lowering|Invalid|Empty"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Power budget {{ $labels.budget }} is not met, so its nodes may draw more than it allows."
          runbook_url: docs/runbooks/FarrierPowerBudgetNotMet.md

  - name: farrier-silence
    rules:
      # Missing metrics would silence the other alerts, so these alerts detect missing metrics.
      - alert: FarrierAgentSilent
        expr: |-
          time() - max by (node) (farrier_node_report_timestamp_seconds) > 900
          unless on (node) farrier_node_phase{phase=~"Repairing|BurnIn"}
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The agent on {{ $labels.node }} has not reported for over 15 minutes."
          runbook_url: docs/runbooks/FarrierAgentSilent.md
      - alert: FarrierAgentDown
        expr: |-
          (
            up{job=~".*farrier-agent.*"}
            or up and on (job, instance) max_over_time(farrier_agent_info[1d])
          ) unless on (job, instance) farrier_agent_info
          unless on (node) farrier_node_phase{phase=~"Repairing|BurnIn"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Prometheus gets no Farrier metrics from {{ or $labels.node $labels.instance }}."
          runbook_url: docs/runbooks/FarrierAgentDown.md
      - alert: FarrierMetricsAbsent
        expr: absent(farrier_agent_info)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Prometheus gets no metrics from any Farrier agent."
          runbook_url: docs/runbooks/FarrierMetricsAbsent.md
      - alert: FarrierMetricsStale
        expr: |-
          time() - farrier_agent_sample_timestamp_seconds > 300
          unless on (node) farrier_node_phase{phase=~"Repairing|BurnIn"}
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The Farrier metrics of {{ or $labels.node $labels.instance }} are over 5 minutes old."
          runbook_url: docs/runbooks/FarrierMetricsStale.md
      - alert: FarrierSourceUnreadable
        expr: |-
          farrier_source_up == 0
          unless on (node) farrier_node_phase{phase=~"Repairing|BurnIn"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The agent on {{ or $labels.node $labels.instance }} cannot read the source {{ $labels.source }}, so it may miss faults."
          runbook_url: docs/runbooks/FarrierSourceUnreadable.md
      - alert: FarrierControllerDown
        expr: max(max_over_time(farrier_controller_leader[1d])) unless max(farrier_controller_leader) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No Farrier controller is the leader, so faulty nodes are not being tainted or repaired."
          runbook_url: docs/runbooks/FarrierControllerDown.md
