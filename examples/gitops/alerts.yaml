# Prometheus rules. With the Prometheus Operator, this is the spec of a PrometheusRule.
groups:
  - name: ironpool
    rules:
      - alert: IronpoolPoolNotReady
        expr: ironpool_pool_ready == 0
        for: 15m
        annotations: {summary: "Pool {{ $labels.pool }} can launch no node"}
      - alert: IronpoolRolloutBlocked
        expr: ironpool_pool_rollout_blocked == 1
        for: 7d
        annotations: {summary: "Pool {{ $labels.pool }} has had outdated nodes for a week, and may replace none"}
      - alert: IronpoolWrongStream
        expr: ironpool_pool_wrong_stream == 1
        for: 15m
        annotations: {summary: "Pool {{ $labels.pool }} runs another stream than it asks for"}
      - alert: IronpoolOrdersStuck
        expr: ironpool_orders{state=~"Invalid|Pending|Blocked|Failed"} > 0
        for: 30m
        annotations: {summary: "Some orders are {{ $labels.state }}"}
      # Only a leader reports its queue. Remove the rule of a controller that you do not run.
      - alert: IronpoolHasNoLeader
        expr: absent(ironpool_queue_depth{queue="pools"})
        for: 15m
        annotations: {summary: No node pool controller is at work}
      - alert: IronpoolHasNoLeader
        expr: absent(ironpool_queue_depth{queue="orders"})
        for: 15m
        annotations: {summary: No fulfilment controller is at work}
