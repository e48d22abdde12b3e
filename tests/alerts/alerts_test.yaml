# For `promtool test rules`. Each alert is quiet a minute before it is due, and then fires for the
# faulty series alone.
rule_files: [../../deploy/chart/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: XeVramEvictCliff
    interval: 1m
    input_series:
      - {series: 'xe_client_spilled_kib{instance="bad"}', values: 262145x20}
      - {series: 'xe_client_spilled_kib{instance="at-limit"}', values: 262144x20}
      - {series: 'xe_client_spilled_kib{instance="brief"}', values: 999999 999999 0x18}
    promql_expr_test:
      - {eval_time: 2m, expr: 'ALERTS{alertname="XeVramEvictCliff",alertstate="firing"}'}
      - eval_time: 3m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="XeVramEvictCliff",alertstate="firing"})'
        exp_samples: [{labels: '{instance="bad",severity="critical"}', value: 1}]
  - name: XeVramNearFull
    interval: 1m
    input_series:
      - {series: 'xe_dmem_used_bytes{region="bad"}', values: 94x20}
      - {series: 'xe_dmem_capacity_bytes{region="bad"}', values: 100x20}
      - {series: 'xe_dmem_used_bytes{region="at-limit"}', values: 93x20}
      - {series: 'xe_dmem_capacity_bytes{region="at-limit"}', values: 100x20}
    promql_expr_test:
      - {eval_time: 4m, expr: 'ALERTS{alertname="XeVramNearFull",alertstate="firing"}'}
      - eval_time: 5m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="XeVramNearFull",alertstate="firing"})'
        exp_samples: [{labels: '{region="bad",severity="warning"}', value: 1}]
  - name: GpuVramSpill
    interval: 1m
    input_series:
      - {series: 'farrier_gpu_memory_spilled_bytes{driver="amdgpu"}', values: 268435457x20}
      - {series: 'farrier_gpu_memory_spilled_bytes{driver="i915"}', values: 268435456x20}
      - {series: 'farrier_gpu_memory_spilled_bytes{driver="xe"}', values: 999999999x20}
    promql_expr_test:
      - {eval_time: 2m, expr: 'ALERTS{alertname="GpuVramSpill",alertstate="firing"}'}
      - eval_time: 3m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="GpuVramSpill",alertstate="firing"})'
        exp_samples: [{labels: '{driver="amdgpu",severity="critical"}', value: 1}]
  - name: GpuVramNearFull
    interval: 1m
    input_series:
      - {series: 'farrier_gpu_memory_used_bytes{driver="nvidia"}', values: 94x20}
      - {series: 'farrier_gpu_memory_capacity_bytes{driver="nvidia"}', values: 100x20}
      - {series: 'farrier_gpu_memory_used_bytes{driver="amdgpu"}', values: 93x20}
      - {series: 'farrier_gpu_memory_capacity_bytes{driver="amdgpu"}', values: 100x20}
      - {series: 'farrier_gpu_memory_used_bytes{driver="xe"}', values: 99x20}
      - {series: 'farrier_gpu_memory_capacity_bytes{driver="xe"}', values: 100x20}
    promql_expr_test:
      - {eval_time: 4m, expr: 'ALERTS{alertname="GpuVramNearFull",alertstate="firing"}'}
      - eval_time: 5m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="GpuVramNearFull",alertstate="firing"})'
        exp_samples: [{labels: '{driver="nvidia",severity="warning"}', value: 1}]
  - name: XeGtSustainedThrottle
    interval: 1m
    input_series:
      - {series: 'xe_gt_throttle_status{gt="gt0"}', values: 1x20}
      - {series: 'xe_gt_throttle_status{gt="gt1"}', values: 1x4 0 1x15}
    promql_expr_test:
      - {eval_time: 9m, expr: 'ALERTS{alertname="XeGtSustainedThrottle",alertstate="firing"}'}
      - eval_time: 10m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="XeGtSustainedThrottle",alertstate="firing"})'
        exp_samples: [{labels: '{gt="gt0",severity="warning"}', value: 1}]
  - name: GpuSustainedThrottle
    interval: 1m
    input_series:
      - {series: 'farrier_gpu_throttled{driver="amdgpu",reason="thermal"}', values: 1x20}
      - {series: 'farrier_gpu_throttled{driver="amdgpu",reason="prochot"}', values: 1x20}
      - {series: 'farrier_gpu_throttled{driver="nvidia",reason="power"}', values: 1x20}
      - {series: 'farrier_gpu_throttled{driver="xe",reason="thermal"}', values: 1x20}
    promql_expr_test:
      - {eval_time: 9m, expr: 'ALERTS{alertname="GpuSustainedThrottle",alertstate="firing"}'}
      - eval_time: 10m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="GpuSustainedThrottle",alertstate="firing"})'
        exp_samples: [{labels: '{driver="amdgpu",severity="warning"}', value: 1}]
  - name: FarrierHardwareFault
    interval: 1m
    input_series:
      - {series: 'farrier_fault{node="no-controller",state="open",action="Reboot"}', values: 1x20}
      - {series: 'farrier_fault{node="app",state="open",action="RestartApp"}', values: 1x20}
      - {series: 'farrier_fault{node="old",state="historical",action="Reboot"}', values: 1x20}
      - {series: 'farrier_fault{node="observed",state="open",action="Reboot"}', values: 1x20}
      - {series: 'farrier_node_phase{node="observed",phase="InService"}', values: 1x20}
      - {series: 'farrier_node_needs_person{node="observed",reason="FaultObserved",severity="critical"}', values: 1x20}
      - {series: 'farrier_fault{node="cordoned",state="open",action="Reboot"}', values: 1x20}
      - {series: 'farrier_node_phase{node="cordoned",phase="InService"}', values: 1x20}
      - {series: 'farrier_node_needs_person{node="cordoned",reason="FaultObserved",severity="warning"}', values: 1x20}
      - {series: 'farrier_fault{node="repairing",state="open",action="Reboot"}', values: 1x20}
      - {series: 'farrier_node_phase{node="repairing",phase="Repairing"}', values: 1x20}
    promql_expr_test:
      - eval_time: 2m
        expr: 'count by (alertname, node, severity) (ALERTS{alertstate="firing",node!=""})'
      - eval_time: 10m
        expr: 'count by (alertname, node, severity) (ALERTS{alertstate="firing",node!=""})'
        exp_samples:
          - {labels: '{alertname="FarrierHardwareFault",node="no-controller",severity="critical"}', value: 1}
          - {labels: '{alertname="FarrierHardwareFault",node="observed",severity="critical"}', value: 1}
          - {labels: '{alertname="FarrierNodeNeedsPersonLater",node="cordoned",severity="warning"}', value: 1}
  - name: FarrierHardwareDegraded
    interval: 1m
    input_series:
      - {series: 'farrier_fault{state="open",action="None",source="sensor"}', values: 1x20}
      - {series: 'farrier_fault{state="open",action="None",source="log"}', values: 1x20}
    promql_expr_test:
      - {eval_time: 4m, expr: 'ALERTS{alertname="FarrierHardwareDegraded",alertstate="firing"}'}
      - eval_time: 5m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="FarrierHardwareDegraded",alertstate="firing"})'
        exp_samples: [{labels: '{state="open",action="None",source="sensor",severity="warning"}', value: 1}]
  - name: FarrierNodeQuarantined
    interval: 1m
    input_series:
      - {series: 'farrier_fault{node="bad",state="open",action="Reboot"}', values: 1x20}
      - {series: 'farrier_node_phase{node="bad",phase="Quarantined"}', values: 1x20}
      - {series: 'farrier_node_needs_person{node="bad",reason="Quarantined",severity="critical"}', values: 1x20}
      - {series: 'farrier_node_phase{node="new",phase="Quarantined"}', values: 1x20}
      - {series: 'farrier_node_needs_person{node="new",reason="Quarantined",severity="warning"}', values: 1x20}
      - {series: 'farrier_node_phase{node="returned",phase="RMA"}', values: 1x20}
      - {series: 'farrier_node_needs_person{node="returned",reason="Quarantined",severity="warning"}', values: 1x20}
    promql_expr_test:
      - eval_time: 0m
        expr: 'count by (alertname, node, severity) (ALERTS{alertstate="firing",node!=""})'
      - eval_time: 1m
        expr: 'count by (alertname, node, severity) (ALERTS{alertstate="firing",node!=""})'
        exp_samples:
          - {labels: '{alertname="FarrierNodeQuarantined",node="bad",severity="critical"}', value: 1}
      - eval_time: 15m
        expr: 'count by (alertname, node, severity) (ALERTS{alertstate="firing",node!=""})'
        exp_samples:
          - {labels: '{alertname="FarrierNodeQuarantined",node="bad",severity="critical"}', value: 1}
          - {labels: '{alertname="FarrierNodeNeedsPersonLater",node="new",severity="warning"}', value: 1}
  - name: Four minutes with no leader neither end a page nor begin one
    interval: 1m
    input_series:
      - {series: 'farrier_fault{node="bad",state="open",action="Reboot"}', values: 1x20}
      - {series: 'farrier_node_phase{node="bad",phase="Quarantined"}', values: 1x5 stale _x3 1x10}
      - {series: 'farrier_node_needs_person{node="bad",reason="Quarantined",severity="critical"}', values: 1x5 stale _x3 1x10}
      - {series: 'farrier_fault{node="repairing",state="open",action="Reboot"}', values: 1x20}
      - {series: 'farrier_node_phase{node="repairing",phase="Repairing"}', values: 1x5 stale _x3 1x10}
    promql_expr_test:
      - eval_time: 6m
        expr: 'count by (alertname, node, severity) (ALERTS{alertstate="firing",node!=""})'
        exp_samples:
          - {labels: '{alertname="FarrierNodeQuarantined",node="bad",severity="critical"}', value: 1}
      - eval_time: 9m
        expr: 'count by (alertname, node, severity) (ALERTS{alertstate="firing",node!=""})'
        exp_samples:
          - {labels: '{alertname="FarrierNodeQuarantined",node="bad",severity="critical"}', value: 1}
      - eval_time: 10m
        expr: 'count by (alertname, node, severity) (ALERTS{alertstate="firing",node!=""})'
        exp_samples:
          - {labels: '{alertname="FarrierNodeQuarantined",node="bad",severity="critical"}', value: 1}
  - name: FarrierRepairStuck
    interval: 1m
    input_series:
      - {series: 'farrier_repair_step_deadline_timestamp_seconds{node="bad",step="Drain"}', values: 1800x60}
      - {series: 'farrier_repair_step_deadline_timestamp_seconds{node="slow",step="Test"}', values: 7200x60}
    promql_expr_test:
      - eval_time: 36m
        expr: 'count by (alertname, node, severity) (ALERTS{alertstate="firing",node!=""})'
      - eval_time: 37m
        expr: 'count by (alertname, node, severity) (ALERTS{alertstate="firing",node!=""})'
        exp_samples:
          - {labels: '{alertname="FarrierRepairStuck",node="bad",severity="critical"}', value: 1}
  # The fault begins at minute 10. The drain takes 25 minutes, the reboot 18, the recipe standard an
  # hour, and the node is back at minute 118. The agent's series are missing during the reboot.
  - name: A whole automatic repair with the recipe standard raises no alert about its node
    interval: 1m
    input_series:
      - {series: 'farrier_controller_leader{instance="c"}', values: 1x140}
      - {series: 'farrier_node_phase{node="a",phase="InService"}', values: 1x10 stale _x106 1x22}
      - {series: 'farrier_node_phase{node="a",phase="Repairing"}', values: _x11 1x106 stale}
      - {series: 'farrier_fault{node="a",state="open",action="Reboot"}', values: _x10 1x25 stale}
      - {series: 'farrier_repair_step_deadline_timestamp_seconds{node="a",step="Drain"}', values: _x11 2460x24 stale}
      - {series: 'farrier_repair_step_deadline_timestamp_seconds{node="a",step="Reboot"}', values: _x36 3960x17 stale}
      - {series: 'farrier_repair_step_deadline_timestamp_seconds{node="a",step="Test"}', values: _x54 11700x61 stale}
      - {series: 'farrier_repair_step_deadline_timestamp_seconds{node="a",step="Settle"}', values: _x116 7800x1 stale}
      - {series: 'up{job="farrier-agent",instance="a",node="a"}', values: 1x35 0x17 1x86}
      - {series: 'farrier_agent_info{job="farrier-agent",instance="a",node="a"}', values: 1x35 stale _x17 1x86}
      - {series: 'farrier_agent_info{job="farrier-agent",instance="b",node="b"}', values: 1x140}
      - {series: 'farrier_node_report_timestamp_seconds{node="a"}', values: 0+60x35 2100x17 3240+60x86}
      - {series: 'farrier_node_power_stale{node="a"}', values: 0x35 1x17 0x86}
      - {series: 'farrier_source_up{node="a",source="gpu"}', values: 1x9 0x25 stale _x17 1x86}
      - {series: 'farrier_gpu_memory_used_bytes{node="a",driver="nvidia"}', values: 50x53 97x61 50x24}
      - {series: 'farrier_gpu_memory_capacity_bytes{node="a",driver="nvidia"}', values: 100x140}
      - {series: 'farrier_gpu_throttled{node="a",driver="nvidia",reason="thermal"}', values: 0x53 1x61 0x24}
    promql_expr_test:
      - {eval_time: 140m, expr: 'count_over_time(ALERTS{alertstate="firing"}[140m])'}
      - eval_time: 140m
        expr: 'count(count_over_time(ALERTS{alertname="FarrierHardwareFault",alertstate="pending"}[140m]))'
        exp_samples: [{labels: '{}', value: 1}]
  - name: A repair that waits for approval raises only one alert
    interval: 1m
    input_series:
      - {series: 'farrier_fault{node="a",state="open",action="Reboot"}', values: 1x30}
      - {series: 'farrier_node_phase{node="a",phase="Repairing"}', values: 1x30}
      - {series: 'farrier_repair_step_deadline_timestamp_seconds{node="a",step="Approval"}', values: 86400x30}
      - {series: 'farrier_node_needs_person{node="a",reason="ApprovalNeeded",severity="critical"}', values: 1x30}
    promql_expr_test:
      - eval_time: 30m
        expr: 'count by (alertname, node, severity) (ALERTS{alertstate="firing",node!=""})'
        exp_samples:
          - {labels: '{alertname="FarrierNodeNeedsPerson",node="a",severity="critical"}', value: 1}
  - name: FarrierAgentSilent
    interval: 1m
    input_series:
      - {series: 'farrier_node_report_timestamp_seconds{node="bad"}', values: 0x30}
      - {series: 'farrier_node_report_timestamp_seconds{node="good"}', values: 0+60x30}
    promql_expr_test:
      - {eval_time: 16m, expr: 'ALERTS{alertname="FarrierAgentSilent",alertstate="firing"}'}
      - eval_time: 17m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="FarrierAgentSilent",alertstate="firing"})'
        exp_samples: [{labels: '{node="bad",severity="warning"}', value: 1}]
  - name: FarrierAgentDown
    interval: 1m
    input_series:
      - {series: 'up{job="node",instance="file-gone"}', values: 1x20}
      - {series: 'farrier_agent_info{job="node",instance="file-gone"}', values: 1 stale}
      - {series: 'up{job="node",instance="good"}', values: 1x20}
      - {series: 'farrier_agent_info{job="node",instance="good"}', values: 1x20}
      - {series: 'up{job="node",instance="no-gpu"}', values: 0x20}
    promql_expr_test:
      - {eval_time: 5m, expr: 'ALERTS{alertname="FarrierAgentDown",alertstate="firing"}'}
      - eval_time: 6m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="FarrierAgentDown",alertstate="firing"})'
        exp_samples: [{labels: '{job="node",instance="file-gone",severity="warning"}', value: 1}]
  - name: FarrierMetricsAbsent
    interval: 1m
    input_series:
      - {series: 'farrier_agent_info', values: 1x4 stale}
    promql_expr_test:
      - {eval_time: 14m, expr: 'ALERTS{alertname="FarrierMetricsAbsent",alertstate="firing"}'}
      - eval_time: 15m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="FarrierMetricsAbsent",alertstate="firing"})'
        exp_samples: [{labels: '{severity="warning"}', value: 1}]
  - name: FarrierMetricsStale
    interval: 1m
    input_series:
      - {series: 'farrier_agent_sample_timestamp_seconds{instance="bad"}', values: 0x20}
      - {series: 'farrier_agent_sample_timestamp_seconds{instance="good"}', values: 0+60x20}
    promql_expr_test:
      - {eval_time: 6m, expr: 'ALERTS{alertname="FarrierMetricsStale",alertstate="firing"}'}
      - eval_time: 7m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="FarrierMetricsStale",alertstate="firing"})'
        exp_samples: [{labels: '{instance="bad",severity="warning"}', value: 1}]
  - name: FarrierSourceUnreadable
    interval: 1m
    input_series:
      - {series: 'farrier_source_up{source="gpu"}', values: 0x20}
      - {series: 'farrier_source_up{source="nics"}', values: 0x9 1x10}
    promql_expr_test:
      - {eval_time: 14m, expr: 'ALERTS{alertname="FarrierSourceUnreadable",alertstate="firing"}'}
      - eval_time: 15m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="FarrierSourceUnreadable",alertstate="firing"})'
        exp_samples: [{labels: '{source="gpu",severity="warning"}', value: 1}]
  - name: FarrierControllerDown
    interval: 1m
    input_series:
      - {series: 'farrier_controller_leader{instance="a"}', values: 1x9 stale}
      - {series: 'farrier_controller_leader{instance="b"}', values: 0x20}
    promql_expr_test:
      - {eval_time: 14m, expr: 'ALERTS{alertname="FarrierControllerDown",alertstate="firing"}'}
      - eval_time: 15m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="FarrierControllerDown",alertstate="firing"})'
        exp_samples: [{labels: '{severity="critical"}', value: 1}]
  - name: FarrierNodeNeedsPerson
    interval: 1m
    input_series:
      - {series: 'farrier_node_needs_person{node="a",reason="PersonNeeded",severity="critical"}', values: 1x20}
      - {series: 'farrier_node_needs_person{node="by-condition",reason="FaultObserved",severity="critical"}', values: 1x20}
      - {series: 'farrier_node_phase{node="untainted",phase="RMA"}', values: 1x20}
      - {series: 'farrier_node_needs_person{node="untainted",reason="QuarantineNotEnforced",severity="critical"}', values: 1x20}
      - {series: 'farrier_fault{node="one-too-many",state="open",action="Reboot"}', values: 1x20}
      - {series: 'farrier_node_needs_person{node="one-too-many",reason="RepairProposed",severity="critical"}', values: 1x20}
    promql_expr_test:
      - eval_time: 0m
        expr: 'count by (alertname, node, severity) (ALERTS{alertstate="firing",node!=""})'
      - eval_time: 3m
        expr: 'count by (alertname, node, severity) (ALERTS{alertstate="firing",node!=""})'
        exp_samples:
          - {labels: '{alertname="FarrierNodeNeedsPerson",node="a",severity="critical"}', value: 1}
          - {labels: '{alertname="FarrierNodeNeedsPerson",node="by-condition",severity="critical"}', value: 1}
          - {labels: '{alertname="FarrierNodeNeedsPerson",node="untainted",severity="critical"}', value: 1}
          - {labels: '{alertname="FarrierHardwareFault",node="one-too-many",severity="critical"}', value: 1}
  - name: FarrierNodeNeedsPersonLater
    interval: 1m
    input_series:
      - {series: 'farrier_node_phase{node="down",phase="InService"}', values: 1x30}
      - {series: 'farrier_node_needs_person{node="down",reason="NotReady",severity="warning"}', values: 1x30}
      - {series: 'farrier_node_needs_person{node="booted",reason="NotReady",severity="warning"}', values: 1x5 stale}
      - {series: 'farrier_node_needs_person{node="blind",reason="HealthUnknown",severity="warning"}', values: 1x30}
      - {series: 'farrier_node_report_timestamp_seconds{node="blind"}', values: 0+60x30}
      - {series: 'farrier_node_needs_person{node="silent",reason="HealthUnknown",severity="warning"}', values: _x15 1x15}
      - {series: 'farrier_node_report_timestamp_seconds{node="silent"}', values: 0x30}
    promql_expr_test:
      - eval_time: 9m
        expr: 'count by (alertname, node, severity) (ALERTS{alertstate="firing",node!=""})'
      - eval_time: 30m
        expr: 'count by (alertname, node, severity) (ALERTS{alertstate="firing",node!=""})'
        exp_samples:
          - {labels: '{alertname="FarrierNodeNeedsPersonLater",node="down",severity="warning"}', value: 1}
          - {labels: '{alertname="FarrierNodeNeedsPersonLater",node="blind",severity="warning"}', value: 1}
          - {labels: '{alertname="FarrierAgentSilent",node="silent",severity="warning"}', value: 1}
  - name: FarrierBreakerTripped
    interval: 1m
    input_series:
      - {series: 'farrier_breaker_tripped{policy="a"}', values: 0 1x5}
      - {series: 'farrier_breaker_tripped{policy="b"}', values: 0x5}
    promql_expr_test:
      - {eval_time: 1m, expr: 'ALERTS{alertname="FarrierBreakerTripped",alertstate="firing"}'}
      - eval_time: 2m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="FarrierBreakerTripped",alertstate="firing"})'
        exp_samples: [{labels: '{policy="a",severity="critical"}', value: 1}]
  - name: FarrierJobStalled
    interval: 1m
    input_series:
      - {series: 'farrier_job_stalled{job_namespace="team",job_name="train",rank="train-2",node="a",pod="controller"}', values: _ 1x5}
    promql_expr_test:
      - {eval_time: 1m, expr: 'ALERTS{alertname="FarrierJobStalled",alertstate="firing"}'}
      - eval_time: 2m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="FarrierJobStalled",alertstate="firing"})'
        exp_samples: [{labels: '{job_namespace="team",job_name="train",rank="train-2",node="a",severity="warning"}', value: 1}]
  - name: FarrierPolicyInvalid
    interval: 1m
    input_series:
      - {series: 'farrier_policy_valid{policy="a"}', values: 1 0x5}
      - {series: 'farrier_policy_valid{policy="b"}', values: 1x5}
    promql_expr_test:
      - {eval_time: 1m, expr: 'ALERTS{alertname="FarrierPolicyInvalid",alertstate="firing"}'}
      - eval_time: 2m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="FarrierPolicyInvalid",alertstate="firing"})'
        exp_samples: [{labels: '{policy="a",severity="warning"}', value: 1}]
  - name: FarrierFleetPaused
    interval: 1m
    input_series:
      - {series: 'farrier_fleet_paused', values: 1x300}
    promql_expr_test:
      - {eval_time: 239m, expr: 'ALERTS{alertname="FarrierFleetPaused",alertstate="firing"}'}
      - eval_time: 240m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="FarrierFleetPaused",alertstate="firing"})'
        exp_samples: [{labels: '{severity="warning"}', value: 1}]
  - name: FarrierIdleCheckOverdue
    interval: 1m
    input_series:
      - {series: 'farrier_idle_check_overdue{node="a"}', values: 1x90}
      - {series: 'farrier_idle_check_overdue{node="b"}', values: 1x30 0x60}
    promql_expr_test:
      - {eval_time: 59m, expr: 'ALERTS{alertname="FarrierIdleCheckOverdue",alertstate="firing"}'}
      - eval_time: 60m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="FarrierIdleCheckOverdue",alertstate="firing"})'
        exp_samples: [{labels: '{node="a",severity="info"}', value: 1}]
  - name: FarrierCapNotApplied
    interval: 1m
    input_series:
      - {series: 'farrier_node_power_cap_result{node="a",result="contended"}', values: 1x20}
      - {series: 'farrier_node_power_cap_result{node="b",result="applied"}', values: 1x20}
    promql_expr_test:
      - {eval_time: 14m, expr: 'ALERTS{alertname="FarrierCapNotApplied",alertstate="firing"}'}
      - eval_time: 15m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="FarrierCapNotApplied",alertstate="firing"})'
        exp_samples: [{labels: '{node="a",severity="warning"}', value: 1}]
  - name: FarrierPowerTwinStale
    interval: 1m
    input_series:
      - {series: 'farrier_node_power_stale{node="a"}', values: 1x20}
      - {series: 'farrier_node_power_stale{node="rebooted"}', values: 1x8 0x12}
    promql_expr_test:
      - {eval_time: 14m, expr: 'ALERTS{alertname="FarrierPowerTwinStale",alertstate="firing"}'}
      - eval_time: 15m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="FarrierPowerTwinStale",alertstate="firing"})'
        exp_samples: [{labels: '{node="a",severity="warning"}', value: 1}]
  - name: FarrierPowerDataMissing
    interval: 1m
    input_series:
      - {series: 'farrier_node_power_measured{node="a",source="prometheus"}', values: 0x20}
      - {series: 'farrier_node_power_measured{node="b",source="agent"}', values: 1x20}
      - {series: 'farrier_node_power_measured{node="silent",source="agent"}', values: 0x20}
      - {series: 'farrier_node_power_stale{node="silent"}', values: 1x20}
    promql_expr_test:
      - {eval_time: 14m, expr: 'ALERTS{alertname="FarrierPowerDataMissing",alertstate="firing"}'}
      - eval_time: 15m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="FarrierPowerDataMissing",alertstate="firing"})'
        exp_samples: [{labels: '{node="a",source="prometheus",severity="warning"}', value: 1}]
  - name: FarrierPowerBudgetNotMet
    interval: 1m
    input_series:
      - {series: 'farrier_power_budget_state{budget="a",state="Unmet"}', values: 1x5}
      - {series: 'farrier_power_budget_state{budget="b",state="Met"}', values: 1x5}
    promql_expr_test:
      - {eval_time: 1m, expr: 'ALERTS{alertname="FarrierPowerBudgetNotMet",alertstate="firing"}'}
      - eval_time: 2m
        expr: 'sum without (alertname, alertstate) (ALERTS{alertname="FarrierPowerBudgetNotMet",alertstate="firing"})'
        exp_samples: [{labels: '{budget="a",severity="critical"}', value: 1}]
