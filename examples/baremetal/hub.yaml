# Each hub: the account whose kubeconfig goes into the hub's record, the rights that it needs, and the guard on allocations.
apiVersion: v1
kind: Namespace
metadata: {name: hosts}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: ironpool-baremetal, namespace: hosts}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: ironpool-baremetal, namespace: hosts}
rules:
  - {apiGroups: [osac.openshift.io], resources: [baremetalinstances], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, create, update, delete]}
  # The UID of this one namespace tells this cluster from any other.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ironpool-baremetal, namespace: hosts}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ironpool-baremetal}
subjects: [{kind: ServiceAccount, name: ironpool-baremetal, namespace: hosts}]
---
# A plain apply of a manifest with externalHostID: "" would erase the host's allocation.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: allocation.ironpool.dev}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [osac.openshift.io], apiVersions: ["*"], resources: [baremetalinstances], operations: [UPDATE]}
  variables:
    - name: keepsAllocation
      expression: >-
        ['externalHostID', 'externalHostName', 'hostClass'].all(field,
          oldObject.spec[?field].orValue('') in ['', object.spec[?field].orValue('')])
    # Until it sets hostClass, the operator gives back a host that it has lost the race for. Unlike the tools, it names no field manager.
    - name: mayBeTheOperatorGivingBack
      expression: oldObject.spec.?hostClass.orValue('') == '' && request.options.?fieldManager.orValue('') == ''
  validations:
    - expression: variables.keepsAllocation || variables.mayBeTheOperatorGivingBack
      message: only the hub's operator may change an allocation, so leave externalHostID, externalHostName and hostClass out of the manifest
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: allocation.ironpool.dev}
spec:
  policyName: allocation.ironpool.dev
  validationActions: [Deny]
