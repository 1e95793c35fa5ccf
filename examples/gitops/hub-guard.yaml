# For a hub. A plain apply of a manifest with externalHostID: "" erases the host's allocation, and this refuses that.
# Put the user of your hub's operator below.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: allocation.ironpool.dev}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [osac.openshift.io], apiVersions: ["*"], resources: [baremetalinstances], operations: [UPDATE]}
  matchConditions:
    - name: not-the-operator
      expression: request.userInfo.username != 'system:serviceaccount:osac:operator'
  validations:
    - expression: >-
        ['externalHostID', 'externalHostName', 'hostClass'].all(field,
          oldObject.spec[?field].orValue('') in ['', object.spec[?field].orValue('')])
      message: only the hub's operator may change an allocation, so leave externalHostID, externalHostName and hostClass out of the manifest
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: allocation.ironpool.dev}
spec:
  policyName: allocation.ironpool.dev
  validationActions: [Deny]
