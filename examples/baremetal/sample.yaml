# A catalog and one order. A hub's record holds a credential, so make that one by hand:
#
#   kubectl -n ironpool create secret generic east --from-file=kubeconfig --from-literal=namespace=hosts
#   kubectl -n ironpool label secret east fulfillment.ironpool.dev/hub=true
apiVersion: v1
kind: ConfigMap
metadata: {name: catalog, namespace: ironpool}
data:
  small: "{templateID: osac.templates.bm_host_provisioning, hostType: fc430}"
  # For a hub that has no host types, and whose hosts OpenStack manages.
  large: |
    templateID: osac.templates.bm_host_provisioning
    selector: {hostSelector: {size: large}}
    backend: openstack
---
apiVersion: v1
kind: Secret
metadata: {name: database-user-data, namespace: ironpool}
stringData:
  userdata: |
    #cloud-config
    hostname: database
---
apiVersion: fulfillment.ironpool.dev/v1alpha1
kind: Order
metadata: {name: database, namespace: ironpool}
spec:
  tenant: blue
  catalogItem: small
  runStrategy: Always
  userDataSecret: database-user-data
  templateParameters: {disk: raid1}
