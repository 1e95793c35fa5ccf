-- Runs Argo CD's health checks as it does: each is a chunk that reads the global obj.
local scripts, kind = {}, nil
for line in io.lines("examples/gitops/argocd-health.yaml") do
  if line:match("^    ") then
    scripts[kind] = (scripts[kind] or "") .. line .. "\n"
  else
    kind = line:match("_(%a+): |$")
  end
end

local function expect(want, kind, spec, status)
  obj = {metadata = {generation = 2}, spec = spec, status = status}
  local got = assert((loadstring or load)(scripts[kind]))().status
  if got ~= want then
    error(kind .. " is " .. got .. ", not " .. want, 2)
  end
end

local function ready(status, generation)
  return {type = "Ready", status = status, observedGeneration = generation}
end

expect("Progressing", "OpenshiftNodePool", {}, {observedGeneration = 0})
expect("Progressing", "OpenshiftNodePool", {}, {conditions = {ready("True", 1)}})
expect("Degraded", "OpenshiftNodePool", {}, {conditions = {ready("False", 2)}})
expect("Degraded", "OpenshiftNodePool", {}, {conditions = {ready("True", 2), {type = "MachineConfigInEffect", reason = "WrongStream"}}})
expect("Degraded", "OpenshiftNodePool", {}, {conditions = {ready("True", 2), {type = "MachineConfigInEffect", reason = "ConfigNotDelivered"}}})
expect("Progressing", "OpenshiftNodePool", {}, {conditions = {ready("True", 2)}, outdatedNodes = 1})
expect("Progressing", "OpenshiftNodePool", {replicas = 2}, {conditions = {ready("True", 2)}, nodes = 1})
expect("Healthy", "OpenshiftNodePool", {replicas = 2}, {conditions = {ready("True", 2)}, nodes = 2})

local failed = {{type = "provision", state = "Failed"}}
expect("Progressing", "BareMetalInstance", {}, nil)
expect("Degraded", "BareMetalInstance", {}, {phase = "Progressing", provisioningJobs = failed})
expect("Healthy", "BareMetalInstance", {templateID = "noop"}, {phase = "Ready", provisioningJobs = failed})
expect("Progressing", "BareMetalInstance", {}, {phase = "Ready", provisioningJobs = {{type = "provision", state = "Pending"}}})

expect("Progressing", "Order", {}, nil)
expect("Progressing", "Order", {}, {state = "Running", observedGeneration = 1})
expect("Degraded", "Order", {}, {state = "Blocked"})
expect("Degraded", "Order", {}, {state = "Running", conditions = {ready("False", 2)}})
expect("Healthy", "Order", {}, {state = "Stopped", observedGeneration = 2})
print("the health checks pass")
