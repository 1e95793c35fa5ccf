# One valid object of each kind, with many of its fields set. A test mutates each field.
apiVersion: v1
kind: Pod
metadata: {name: rich, namespace: default, labels: {app: a}, annotations: {note: text}}
spec:
  serviceAccountName: worker
  hostname: host
  subdomain: domain
  restartPolicy: OnFailure
  dnsPolicy: ClusterFirst
  activeDeadlineSeconds: 600
  terminationGracePeriodSeconds: 20
  nodeSelector: {disk: ssd}
  imagePullSecrets: [{name: registry}]
  hostAliases: [{ip: 10.1.1.1, hostnames: [db.example.test]}]
  dnsConfig: {nameservers: [10.1.1.2], searches: [example.test], options: [{name: ndots, value: "2"}]}
  readinessGates: [{conditionType: example.test/ready}]
  os: {name: linux}
  securityContext:
    runAsUser: 1000
    runAsNonRoot: true
    fsGroup: 2000
    fsGroupChangePolicy: OnRootMismatch
    supplementalGroups: [3000]
    seccompProfile: {type: RuntimeDefault}
    sysctls: [{name: net.core.somaxconn, value: "1024"}]
  tolerations:
    - {key: batch, operator: Equal, value: "yes", effect: NoSchedule}
    - {key: gone, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 10, preference: {matchExpressions: [{key: fast, operator: Exists}]}}
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, namespaces: [default], labelSelector: {matchLabels: {app: a}}}
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 50, podAffinityTerm: {topologyKey: zone, labelSelector: {matchExpressions: [{key: app, operator: In, values: [a]}]}}}
  topologySpreadConstraints:
    - {maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: a}}}
  initContainers:
    - {name: setup, image: example.test/setup, command: [setup]}
    - {name: sidecar, image: "example.test/sidecar:latest", restartPolicy: Always, startupProbe: {exec: {command: [up]}}}
  containers:
    - name: main
      image: example.test/main:1
      imagePullPolicy: IfNotPresent
      args: [serve]
      terminationMessagePolicy: FallbackToLogsOnError
      ports: [{name: web, containerPort: 8080, hostPort: 80, protocol: TCP}, {containerPort: 53, protocol: UDP}]
      env:
        - {name: PLAIN, value: text}
        - {name: NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: CORES, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
        - {name: SETTING, valueFrom: {configMapKeyRef: {name: settings, key: a}}}
        - {name: PASSWORD, valueFrom: {secretKeyRef: {name: login, key: password, optional: true}}}
      envFrom: [{prefix: A_, configMapRef: {name: settings}}, {secretRef: {name: login}}]
      resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: "1", memory: 128Mi, example.test/gpu: "1"}}
      livenessProbe: {httpGet: {path: /healthz, port: web, httpHeaders: [{name: X-Probe, value: live}]}, periodSeconds: 5, initialDelaySeconds: 3}
      readinessProbe: {grpc: {port: 9090}, successThreshold: 2}
      startupProbe: {tcpSocket: {port: 8080}, failureThreshold: 30}
      lifecycle: {postStart: {httpGet: {port: 8080}}, preStop: {sleep: {seconds: 5}}}
      securityContext: {runAsGroup: 10, allowPrivilegeEscalation: false, privileged: false, capabilities: {drop: [ALL]}}
      volumeMounts:
        - {name: settings, mountPath: /etc/settings, subPath: a, readOnly: true}
        - {name: host, mountPath: /host, mountPropagation: HostToContainer}
  volumes:
    - {name: settings, configMap: {name: settings, items: [{key: a, path: a, mode: 256}]}}
    - {name: login, secret: {secretName: login, defaultMode: 288}}
    - {name: host, hostPath: {path: /var/log, type: Directory}}
    - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
    - {name: data, persistentVolumeClaim: {claimName: data}}
    - {name: share, nfs: {server: nfs.example.test, path: /share}}
    - {name: driver, csi: {driver: csi.example.test}}
    - {name: about, downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}}
    - name: token
      projected: {sources: [{serviceAccountToken: {path: token, expirationSeconds: 900}}, {configMap: {name: roots, items: [{key: ca, path: ca}]}}]}
    - name: temporary
      ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
status: {phase: Running, podIP: 10.2.0.1, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rich, namespace: default}
spec:
  replicas: 3
  minReadySeconds: 5
  revisionHistoryLimit: 2
  progressDeadlineSeconds: 300
  paused: false
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 10%}}
  selector: {matchLabels: {app: a}, matchExpressions: [{key: tier, operator: In, values: [web]}]}
  template:
    metadata: {labels: {app: a, tier: web}, annotations: {note: text}}
    spec:
      restartPolicy: Always
      hostNetwork: true
      serviceAccountName: worker
      containers: [{name: main, image: "example.test/main:1", ports: [{containerPort: 80}], resources: {limits: {cpu: "1"}}, volumeMounts: [{name: v, mountPath: /v}]}]
      volumes: [{name: v}]
status: {observedGeneration: 1, replicas: 3, updatedReplicas: 3, readyReplicas: 2, availableReplicas: 2, unavailableReplicas: 1}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: rich, namespace: default}
spec:
  replicas: 3
  serviceName: rich
  podManagementPolicy: Parallel
  minReadySeconds: 5
  ordinals: {start: 1}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec: {containers: [{name: main, image: "example.test/main:1", volumeMounts: [{name: data, mountPath: /data}]}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 1Gi}}}
status: {replicas: 3, readyReplicas: 2, currentReplicas: 3, availableReplicas: 1, currentRevision: one}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: rich, namespace: default}
spec:
  minReadySeconds: 5
  revisionHistoryLimit: 2
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 2, maxSurge: 0}}
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec: {tolerations: [{operator: Exists}], containers: [{name: main, image: "example.test/main:1"}]}
status: {currentNumberScheduled: 2, desiredNumberScheduled: 2, numberMisscheduled: 0, numberReady: 1}
---
apiVersion: batch/v1
kind: Job
metadata: {name: rich, namespace: default}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 2
  backoffLimit: 3
  activeDeadlineSeconds: 600
  ttlSecondsAfterFinished: 60
  suspend: false
  podFailurePolicy:
    rules:
      - {action: FailJob, onExitCodes: {containerName: main, operator: In, values: [3, 4]}}
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
  template:
    metadata: {labels: {app: a}}
    spec: {restartPolicy: Never, nodeSelector: {disk: ssd}, containers: [{name: main, image: "example.test/main:1"}]}
status:
  succeeded: 4
  active: 0
  startTime: "2026-01-01T00:00:00Z"
  completionTime: "2026-01-01T00:10:00Z"
  conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: rich, namespace: default}
spec:
  schedule: "0 3 * * *"
  timeZone: UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 2
  suspend: false
  jobTemplate:
    metadata: {labels: {app: a}}
    spec:
      backoffLimit: 2
      template: {spec: {restartPolicy: OnFailure, containers: [{name: main, image: "example.test/main:1"}]}}
---
apiVersion: v1
kind: Service
metadata: {name: balancer, namespace: default}
spec:
  type: LoadBalancer
  selector: {app: a}
  externalTrafficPolicy: Local
  internalTrafficPolicy: Cluster
  loadBalancerClass: example.test/balancer
  loadBalancerSourceRanges: [10.3.0.0/16]
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
  ipFamilyPolicy: SingleStack
  ipFamilies: [IPv4]
  ports:
    - {name: web, port: 80, targetPort: web, protocol: TCP, appProtocol: http}
    - {name: dns, port: 53, targetPort: 5353, protocol: UDP}
status: {loadBalancer: {ingress: [{ip: 10.4.0.1}, {hostname: door.example.test}]}}
---
apiVersion: v1
kind: Service
metadata: {name: door, namespace: default}
spec: {type: NodePort, selector: {app: a}, externalIPs: [10.5.0.1], ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: headless, namespace: default}
spec: {clusterIP: None, publishNotReadyAddresses: true, selector: {app: a}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: alias, namespace: default}
spec: {type: ExternalName, externalName: db.example.test}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: rich, namespace: default}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: fast
  volumeMode: Block
  volumeName: disk
  selector: {matchLabels: {app: a}}
  dataSource: {kind: PersistentVolumeClaim, name: original}
  resources: {requests: {storage: 2Gi}}
status: {phase: Bound, accessModes: [ReadWriteOnce], capacity: {storage: 2Gi}}
---
apiVersion: v1
kind: Event
metadata: {name: old, namespace: default}
involvedObject: {apiVersion: v1, kind: Pod, namespace: default, name: rich}
reason: Started
message: It has started
type: Normal
count: 1
source: {component: test}
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: new, namespace: default}
regarding: {apiVersion: v1, kind: Pod, namespace: default, name: rich}
eventTime: "2026-01-01T00:00:00.000000Z"
reportingController: example.test/operator
reportingInstance: one
action: Start
reason: Started
note: It has started
type: Normal
series: {count: 2, lastObservedTime: "2026-01-01T00:01:00.000000Z"}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: rich, namespace: default}
spec: {minAvailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchExpressions: [{key: app, operator: In, values: [a]}]}}
status: {disruptionsAllowed: 1, currentHealthy: 2, desiredHealthy: 1, expectedPods: 2}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: rich, namespace: default}
spec:
  ingressClassName: public
  defaultBackend: {service: {name: fallback, port: {name: web}}}
  tls: [{hosts: [shop.example.test], secretName: shop}]
  rules:
    - host: shop.example.test
      http:
        paths:
          - {path: /api, pathType: Prefix, backend: {service: {name: api, port: {number: 80}}}}
          - {path: /files, pathType: ImplementationSpecific, backend: {resource: {apiGroup: example.test, kind: Bucket, name: files}}}
status: {loadBalancer: {ingress: [{ip: 10.4.0.1}]}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: rich, namespace: default}
spec:
  podSelector: {matchLabels: {app: a}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {team: b}}, podSelector: {matchLabels: {app: b}}}]
      ports: [{port: web}]
  egress:
    - to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}]
      ports: [{protocol: UDP, port: 5000, endPort: 6000}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: rich, namespace: default}
rules: [{apiGroups: [apps], resources: [deployments], resourceNames: [rich], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: rich}
rules: [{apiGroups: [""], resources: [nodes], verbs: [list]}, {nonResourceURLs: [/metrics], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: rich, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rich}
subjects: [{kind: ServiceAccount, name: worker}, {kind: User, apiGroup: rbac.authorization.k8s.io, name: someone}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: rich}
roleRef: {kind: ClusterRole, name: rich}
subjects: [{kind: ServiceAccount, namespace: default, name: worker}, {kind: Group, name: team}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: rich}
provisioner: csi.example.test
parameters: {type: gp3}
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
mountOptions: [noatime]
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: rich, namespace: default}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: rich}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}
    - {type: ContainerResource, containerResource: {name: memory, container: main, target: {type: AverageValue, averageValue: 1Gi}}}
    - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: "10"}}}
    - {type: External, external: {metric: {name: queue}, target: {type: Value, value: "30"}}}
    - {type: Object, object: {describedObject: {apiVersion: v1, kind: Service, name: door}, metric: {name: hits}, target: {type: Value, value: "5"}}}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 60, selectPolicy: Min, policies: [{type: Pods, value: 1, periodSeconds: 60}]}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: old, namespace: default}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: rich}, minReplicas: 2, maxReplicas: 4, targetCPUUtilizationPercentage: 50}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: rich}
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    matchPolicy: Exact
    objectSelector: {matchLabels: {team: a}}
    resourceRules: [{apiGroups: [example.test], apiVersions: ["*"], resources: [widgets], resourceNames: [one], operations: [CREATE], scope: Namespaced}]
  matchConditions: [{name: named, expression: has(object.metadata.name)}]
  variables: [{name: size, expression: object.spec.size}]
  validations: [{expression: variables.size < int(params.data.most), message: too large, messageExpression: "'too large'", reason: Forbidden}]
  auditAnnotations: [{key: size, valueExpression: string(variables.size)}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: rich}
spec:
  policyName: rich
  validationActions: [Deny]
  paramRef: {name: limits, namespace: default, parameterNotFoundAction: Allow}
  matchResources: {namespaceSelector: {matchLabels: {team: a}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: rich}
webhooks:
  - name: widgets.example.test
    clientConfig: {service: {namespace: default, name: hooks, path: /mutate, port: 8443}}
    rules: [{apiGroups: [example.test], apiVersions: [v1], resources: [widgets], operations: [UPDATE]}]
    matchConditions: [{name: named, expression: has(object.metadata.name)}]
    sideEffects: None
    admissionReviewVersions: [v1]
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 5
---
apiVersion: v1
kind: LimitRange
metadata: {name: rich, namespace: kube-public}
spec:
  limits:
    - {type: Container, min: {cpu: 100m}, max: {cpu: "2"}, default: {cpu: "1"}, defaultRequest: {cpu: 500m}, maxLimitRequestRatio: {cpu: "4"}}
    - {type: PersistentVolumeClaim, max: {storage: 1Gi}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: rich}
value: 999999999
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: rich}
handler: kata
overhead: {podFixed: {cpu: 100m}}
scheduling: {nodeSelector: {runtime: kata}, tolerations: [{key: runtime, operator: Exists}]}
