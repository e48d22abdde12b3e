# A job that holds both GPUs of one node. scenario.sh fills in NODE and VENDOR.
apiVersion: apps/v1
kind: Deployment
metadata: {name: job-NODE}
spec:
  selector: {matchLabels: {job: NODE}}
  template:
    metadata: {labels: {job: NODE}}
    spec:
      nodeSelector: {kubernetes.io/hostname: NODE}
      terminationGracePeriodSeconds: 300
      containers:
        - name: job
          image: e2e.invalid/busybox:1
          # After SIGTERM it stays until it is told to go, so the scenario can look at a drain midway.
          command:
            - sh
            - -c
            - |
              trap 'echo sigterm >>/e2e/journal
                until rm /e2e/may-exit 2>/dev/null; do sleep 0.1; done
                echo exit >>/e2e/journal
                exit' TERM
              echo start >>/e2e/journal
              echo working
              sleep inf & wait
          resources: {limits: {VENDOR.com/gpu: 2}}
          volumeMounts: [{name: e2e, mountPath: /e2e}]
      volumes: [{name: e2e, hostPath: {path: /var/log/e2e, type: Directory}}]
