# Merge this into Argo CD's ConfigMap:  kubectl -n argocd patch configmap argocd-cm --patch-file argocd-health.yaml
data:
  resource.customizations.health.karpenter.hypershift.openshift.io_OpenshiftNodePool: |
    local status = obj.status or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, inEffect = conditions.Ready, conditions.MachineConfigInEffect or {}
    if ready == nil or ready.observedGeneration ~= obj.metadata.generation or ready.status == "Unknown" then
      return {status = "Progressing", message = "there is no verdict on the current spec yet"}
    end
    if ready.status == "False" then
      return {status = "Degraded", message = ready.message}
    end
    if inEffect.reason == "WrongStream" or inEffect.reason == "ClassDecides" or inEffect.reason == "ConfigNotDelivered" then
      return {status = "Degraded", message = inEffect.message}
    end
    if (status.outdatedNodes or 0) > 0 or (status.nodes or 0) < (obj.spec.replicas or 0) then
      return {status = "Progressing", message = inEffect.message}
    end
    return {status = "Healthy"}
  resource.customizations.health.osac.openshift.io_BareMetalInstance: |
    local status = obj.status or {}
    local job = nil
    for _, each in ipairs(status.provisioningJobs or status.jobs or {}) do
      if each.type == "provision" and obj.spec.templateID ~= "noop" then
        job = each
      end
    end
    if status.phase == "Failed" or (job ~= nil and (job.state == "Failed" or job.state == "Canceled")) then
      return {status = "Degraded", message = "the hub reports a failure; ironpool status has the cause"}
    end
    if status.phase ~= "Ready" or (job ~= nil and job.state ~= "Succeeded") then
      return {status = "Progressing"}
    end
    return {status = "Healthy"}
  resource.customizations.health.fulfillment.ironpool.dev_Order: |
    local status = obj.status or {}
    if (status.observedGeneration or obj.metadata.generation) ~= obj.metadata.generation then
      return {status = "Progressing", message = "there is no verdict on the current spec yet"}
    end
    if status.state == "Invalid" or status.state == "Blocked" or status.state == "Failed" then
      return {status = "Degraded", message = status.message}
    end
    if status.state ~= "Running" and status.state ~= "Stopped" then
      return {status = "Progressing", message = status.message}
    end
    -- A host that works is not Ready while an edit is held. Suspended would block the sync that ends the hold.
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Ready" and condition.status == "False" then
        return {status = "Degraded", message = condition.message}
      end
    end
    return {status = "Healthy"}
