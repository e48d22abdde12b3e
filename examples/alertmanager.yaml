# An Alertmanager configuration for Farrier's alerts. What needs a person now goes to a pager, and
# what can wait for working hours becomes a ticket. Put your own receivers in place of these.
route:
  receiver: nobody
  routes:
    - matchers: ['alertname =~ "Farrier.*|Gpu(Vram|Sustained).*|Xe(Vram|Gt).*"']
      routes:
        - matchers: [severity = critical]
          receiver: pager
          # Many nodes with the same alert make one page.
          group_by: [alertname]
          group_wait: 30s
          repeat_interval: 4h
        - matchers: [severity = warning]
          receiver: tickets
          group_by: [alertname, node]
          group_wait: 5m
          repeat_interval: 4d

inhibit_rules:
  # A node that has paged needs no ticket as well.
  - source_matchers: ['alertname =~ "Farrier.*"', severity = critical, 'node != ""']
    target_matchers: ['alertname =~ "Farrier.*"', severity = warning]
    equal: [node]

receivers:
  - name: nobody
  - name: pager
    webhook_configs: [{url: "https://pager.example.com/alertmanager"}]
  - name: tickets
    webhook_configs: [{url: "https://tickets.example.com/alertmanager"}]
