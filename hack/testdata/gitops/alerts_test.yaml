rule_files: [../../../examples/gitops/alerts.yaml]
evaluation_interval: 5m
tests:
  - interval: 1m
    input_series:
      - {series: 'ironpool_pool_ready{pool="broken"}', values: 0x60}
      - {series: 'ironpool_pool_ready{pool="sound"}', values: 1x60}
      - {series: 'ironpool_pool_wrong_stream{pool="sound"}', values: 1x60}
      - {series: 'ironpool_pool_rollout_blocked{pool="sound"}', values: 1x11000}
      - {series: 'ironpool_orders{state="Blocked"}', values: 2x60}
      - {series: 'ironpool_orders{state="Running"}', values: 9x60}
      - {series: 'ironpool_queue_depth{queue="pools"}', values: 0x60}
      - {series: 'ironpool_queue_depth{queue="orders"}', values: 0x200}
    alert_rule_test:
      - alertname: IronpoolPoolNotReady
        eval_time: 30m
        exp_alerts: [{exp_labels: {pool: broken}, exp_annotations: {summary: Pool broken can launch no node}}]
      - alertname: IronpoolWrongStream
        eval_time: 30m
        exp_alerts: [{exp_labels: {pool: sound}, exp_annotations: {summary: Pool sound runs another stream than it asks for}}]
      - alertname: IronpoolOrdersStuck
        eval_time: 45m
        exp_alerts: [{exp_labels: {state: Blocked}, exp_annotations: {summary: Some orders are Blocked}}]
      - {alertname: IronpoolRolloutBlocked, eval_time: 6d, exp_alerts: []}
      - alertname: IronpoolRolloutBlocked
        eval_time: 170h
        exp_alerts: [{exp_labels: {pool: sound}, exp_annotations: {summary: "Pool sound has had outdated nodes for a week, and may replace none"}}]
      - {alertname: IronpoolHasNoLeader, eval_time: 45m, exp_alerts: []}
      - alertname: IronpoolHasNoLeader
        eval_time: 2h
        exp_alerts: [{exp_labels: {queue: pools}, exp_annotations: {summary: No node pool controller is at work}}]
      - alertname: IronpoolHasNoLeader
        eval_time: 5h
        exp_alerts:
          - {exp_labels: {queue: orders}, exp_annotations: {summary: No fulfilment controller is at work}}
          - {exp_labels: {queue: pools}, exp_annotations: {summary: No node pool controller is at work}}
