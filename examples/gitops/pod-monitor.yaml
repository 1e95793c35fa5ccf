# With the Prometheus Operator, this scrapes both controllers.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: ironpool, namespace: ironpool}
spec:
  namespaceSelector: {any: true}
  selector:
    matchExpressions: [{key: app.kubernetes.io/name, operator: In, values: [ironpool-nodepool, ironpool-baremetal]}]
  podMetricsEndpoints: [{port: metrics}]
