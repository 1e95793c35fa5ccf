# Merge this into the Flux Kustomization that applies your pools and hosts. Without it, Flux takes a failed instance for healthy.
spec:
  wait: true
  healthCheckExprs:
    - apiVersion: karpenter.hypershift.openshift.io/v1beta1
      kind: OpenshiftNodePool
      inProgress: >-
        !has(status.conditions) ||
        !status.conditions.exists(c, c.type == 'Ready' && c.status != 'Unknown' && c.observedGeneration == metadata.generation)
      failed: >-
        status.conditions.exists(c, (c.type == 'Ready' && c.status == 'False') ||
          (c.type == 'MachineConfigInEffect' && c.reason in ['WrongStream', 'ClassDecides', 'ConfigNotDelivered']))
      current: status.?outdatedNodes.orValue(0) == 0 && status.?nodes.orValue(0) >= spec.?replicas.orValue(0)
    - apiVersion: osac.openshift.io/v1alpha1
      kind: BareMetalInstance
      inProgress: '!has(status.phase)'
      failed: >-
        status.phase == 'Failed' || (spec.templateID != 'noop' &&
          [status.?provisioningJobs.orValue(status.?jobs.orValue([])).filter(job, job.type == 'provision')].exists(jobs,
            size(jobs) > 0 && jobs[size(jobs) - 1].state in ['Failed', 'Canceled']))
      current: >-
        status.phase == 'Ready' && (spec.templateID == 'noop' ||
          [status.?provisioningJobs.orValue(status.?jobs.orValue([])).filter(job, job.type == 'provision')].all(jobs,
            size(jobs) == 0 || jobs[size(jobs) - 1].state == 'Succeeded'))
    - apiVersion: fulfillment.ironpool.dev/v1alpha1
      kind: Order
      inProgress: '!has(status.state) || status.?observedGeneration.orValue(metadata.generation) != metadata.generation'
      failed: status.state in ['Invalid', 'Blocked', 'Failed'] || status.?conditions.orValue([]).exists(c, c.type == 'Held' && c.status == 'True')
      current: status.state in ['Running', 'Stopped']
