# For promtool. In each case "bad" must raise the alert, but not too early, and "ok" must not.
rule_files: [../../helm/rung/files/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: RungDown
    interval: 1m
    input_series:
      - {series: 'up{job="rung", instance="bad"}', values: 1 0x9}
      - {series: 'up{job="rung", instance="ok"}', values: 1 1 1 1 0 0}
    alert_rule_test:
      - {alertname: RungDown, eval_time: 2m}
      - alertname: RungDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: rung, instance: bad}
            exp_annotations:
              summary: Rung does not answer at bad.
              action: Read its log. If it is loading its data, let it finish; otherwise the last line says what to mend.

  - name: RungDown, with no server left to scrape
    interval: 1m
    input_series: []
    alert_rule_test:
      - {alertname: RungDown, eval_time: 1m}
      - alertname: RungDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: rung}
            exp_annotations:
              summary: Rung does not answer.
              action: Read its log. If it is loading its data, let it finish; otherwise the last line says what to mend.

  - name: RungRestarting
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="rung", instance="bad"}', values: 1 2 3 4 4}
      - {series: 'process_start_time_seconds{job="rung", instance="ok"}', values: 1 2 3 3 3}
    alert_rule_test:
      - {alertname: RungRestarting, eval_time: 2m}
      - alertname: RungRestarting
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, job: rung, instance: bad}
            exp_annotations:
              summary: bad has restarted 3 times in 30 minutes.
              action: Read the end of the previous log. If the kernel killed it, leave more room above --max-memory.

  - name: RungRequestsFailing
    interval: 1m
    input_series:
      - {series: 'rung_requests_total{instance="bad", code="OK"}', values: 0+95x20}
      - {series: 'rung_requests_total{instance="bad", code="RESOURCE_EXHAUSTED"}', values: 0+5x20}
      - {series: 'rung_requests_total{instance="ok", code="NOT_FOUND"}', values: 0+995x20}
      - {series: 'rung_requests_total{instance="ok", code="UNAVAILABLE"}', values: 0+5x20}
    alert_rule_test:
      - {alertname: RungRequestsFailing, eval_time: 4m}
      - alertname: RungRequestsFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations:
              summary: bad fails 5% of its requests.
              action: Find the code on the dashboard. RESOURCE_EXHAUSTED is memory or another limit; for the rest, read the log.

  - name: RungAccessRefused
    interval: 1m
    input_series:
      - {series: 'rung_requests_total{instance="bad", code="UNAUTHENTICATED"}', values: 0+120x20}
      - {series: 'rung_requests_total{instance="ok", code="PERMISSION_DENIED"}', values: 0+50x20}
    alert_rule_test:
      - {alertname: RungAccessRefused, eval_time: 9m}
      - alertname: RungAccessRefused
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: bad refuses access 2 times a second.
              action: Look for a client left with an old token, or with too weak a role or the wrong prefix.

  - name: RungRequestsSlow
    interval: 1m
    input_series:
      - {series: 'rung_request_duration_seconds_bucket{instance="bad", method="redis", le="0.25"}', values: 0+980x20}
      - {series: 'rung_request_duration_seconds_bucket{instance="bad", method="redis", le="1"}', values: 0+1000x20}
      - {series: 'rung_request_duration_seconds_bucket{instance="bad", method="redis", le="+Inf"}', values: 0+1000x20}
      - {series: 'rung_request_duration_seconds_bucket{instance="ok", method="redis", le="0.25"}', values: 0+995x20}
      - {series: 'rung_request_duration_seconds_bucket{instance="ok", method="redis", le="1"}', values: 0+1000x20}
      - {series: 'rung_request_duration_seconds_bucket{instance="ok", method="redis", le="+Inf"}', values: 0+1000x20}
      - {series: 'rung_request_duration_seconds_bucket{instance="ok", method="QueueService/PopDue", le="0.25"}', values: 0+0x20}
      - {series: 'rung_request_duration_seconds_bucket{instance="ok", method="QueueService/PopDue", le="1"}', values: 0+1000x20}
      - {series: 'rung_request_duration_seconds_bucket{instance="ok", method="QueueService/PopDue", le="+Inf"}', values: 0+1000x20}
    alert_rule_test:
      - {alertname: RungRequestsSlow, eval_time: 9m}
      - alertname: RungRequestsSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: One request in 100 to bad takes over 250 ms.
              action: If commits are slow too, it is the disk. Otherwise the log's slow requests name the method and the caller.

  - name: RungCommitsSlow
    interval: 1m
    input_series:
      - {series: 'rung_commit_duration_seconds_bucket{instance="bad", le="0.1"}', values: 0+980x20}
      - {series: 'rung_commit_duration_seconds_bucket{instance="bad", le="1"}', values: 0+1000x20}
      - {series: 'rung_commit_duration_seconds_bucket{instance="bad", le="+Inf"}', values: 0+1000x20}
      - {series: 'rung_commit_duration_seconds_bucket{instance="ok", le="0.1"}', values: 0+995x20}
      - {series: 'rung_commit_duration_seconds_bucket{instance="ok", le="1"}', values: 0+1000x20}
      - {series: 'rung_commit_duration_seconds_bucket{instance="ok", le="+Inf"}', values: 0+1000x20}
    alert_rule_test:
      - {alertname: RungCommitsSlow, eval_time: 9m}
      - alertname: RungCommitsSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: One commit in 100 on bad takes over 100 ms.
              action: Every reply waits for this. Check the volume's IOPS limit and what else uses the disk; in a cluster, PostgreSQL and its standbys.

  - name: RungMemoryHigh
    interval: 1m
    input_series:
      - {series: 'rung_memory_used_bytes{instance="follower"}', values: 85x20}
      - {series: 'rung_memory_limit_bytes{instance="follower"}', values: 100x20}
      - {series: 'rung_is_leader{instance="follower"}', values: 0x20}
      - {series: 'rung_is_leader{instance="bad"}', values: 1x20}
      - {series: 'rung_memory_used_bytes{instance="bad"}', values: 85x20}
      - {series: 'rung_memory_limit_bytes{instance="bad"}', values: 100x20}
      - {series: 'rung_memory_used_bytes{instance="ok"}', values: 79x20}
      - {series: 'rung_memory_limit_bytes{instance="ok"}', values: 100x20}
    alert_rule_test:
      - {alertname: RungMemoryHigh, eval_time: 9m}
      - alertname: RungMemoryHigh
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: bad uses 85% of its memory limit.
              action: Raise the limit, or delete or expire what `rung keys --largest` finds.

  - name: RungMemoryFull
    interval: 1m
    input_series:
      - {series: 'rung_memory_used_bytes{instance="follower"}', values: 99x20}
      - {series: 'rung_memory_limit_bytes{instance="follower"}', values: 100x20}
      - {series: 'rung_is_leader{instance="follower"}', values: 0x20}
      - {series: 'rung_is_leader{instance="bad"}', values: 1x20}
      - {series: 'rung_memory_used_bytes{instance="bad"}', values: 99x20}
      - {series: 'rung_memory_limit_bytes{instance="bad"}', values: 100x20}
      - {series: 'rung_memory_used_bytes{instance="ok"}', values: 96x20}
      - {series: 'rung_memory_limit_bytes{instance="ok"}', values: 100x20}
    alert_rule_test:
      - {alertname: RungMemoryFull, eval_time: 0m}
      - alertname: RungMemoryFull
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations:
              summary: bad is at its memory limit, where it refuses new data.
              action: Delete keys or purge dead tasks, which still works, or restart with a higher limit.

  - name: RungDiskFull
    interval: 1m
    input_series:
      - {series: 'rung_disk_free_bytes{instance="bad"}', values: 900x9}
      - {series: 'rung_disk_needed_bytes{instance="bad"}', values: 1000x9}
      - {series: 'rung_disk_free_bytes{instance="ok"}', values: 1100x9}
      - {series: 'rung_disk_needed_bytes{instance="ok"}', values: 1000x9}
    alert_rule_test:
      - {alertname: RungDiskFull, eval_time: 0m}
      - alertname: RungDiskFull
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations:
              summary: bad is short of disk, and refuses new data.
              action: Grow the volume, or delete keys or purge dead tasks, which still works. Delete nothing in the data folder.

  - name: RungDiskLow
    interval: 1m
    input_series:
      - {series: 'rung_disk_free_bytes{instance="bad"}', values: 2147483648x9}
      - {series: 'rung_checkpoint_bytes{instance="bad"}', values: 1073741824x9}
      - {series: 'rung_disk_free_bytes{instance="ok"}', values: 2147483648x9}
      - {series: 'rung_checkpoint_bytes{instance="ok"}', values: 800000000x9}
    alert_rule_test:
      - {alertname: RungDiskLow, eval_time: 1m}
      - alertname: RungDiskLow
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations:
              summary: bad has 2GiB of disk left.
              action: Grow the volume or remove other files from it before Rung refuses new data. Delete nothing in the data folder.

  - name: RungQueueBehind
    interval: 1m
    input_series:
      - {series: 'rung_queue_oldest_due_age_seconds{queue="bad"}', values: 600x20}
      - {series: 'rung_queue_paused{queue="bad"}', values: 0x20}
      - {series: 'rung_queue_oldest_due_age_seconds{queue="(other)"}', values: 600x20}
      - {series: 'rung_queue_paused{queue="(other)"}', values: 0x20}
      - {series: 'rung_queue_oldest_due_age_seconds{queue="ok"}', values: 290x20}
      - {series: 'rung_queue_paused{queue="ok"}', values: 0x20}
      - {series: 'rung_queue_oldest_due_age_seconds{queue="paused"}', values: 600x20}
      - {series: 'rung_queue_paused{queue="paused"}', values: 1x20}
      - {series: 'rung_queue_oldest_due_age_seconds{queue="bad", instance="follower"}', values: 600x20}
      - {series: 'rung_is_leader{instance="follower"}', values: 0x20}
    alert_rule_test:
      - {alertname: RungQueueBehind, eval_time: 4m}
      - alertname: RungQueueBehind
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, queue: bad}
            exp_annotations:
              summary: A task on bad has waited 10m 0s for a worker.
              action: Start or add workers, or raise the queue's rate limit or its limit on tasks in flight. In an ordered queue, look for a failing task that holds its group. If the queue is (other), find it with `rung queues`.
          - exp_labels: {severity: warning, queue: (other)}
            exp_annotations:
              summary: A task on (other) has waited 10m 0s for a worker.
              action: Start or add workers, or raise the queue's rate limit or its limit on tasks in flight. In an ordered queue, look for a failing task that holds its group. If the queue is (other), find it with `rung queues`.

  - name: RungTasksDying
    interval: 1m
    input_series:
      - {series: 'rung_dead_letters_total{instance="bad"}', values: 7 7 7 8 8}
      - {series: 'rung_dead_letters_total{instance="ok"}', values: 7x4}
    alert_rule_test:
      - {alertname: RungTasksDying, eval_time: 2m}
      - alertname: RungTasksDying
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: Tasks on bad are running out of attempts, or expiring.
              action: Find the queue with `rung queues` and the errors with `rung tasks QUEUE --state dead`; mend the worker, then `rung redrive`.

  - name: RungTasksExpiring
    interval: 1m
    input_series:
      - {series: 'rung_tasks_expired_total{instance="bad"}', values: 0+1x20}
      - {series: 'rung_tasks_expired_total{instance="ok"}', values: 0 9x19}
    alert_rule_test:
      - {alertname: RungTasksExpiring, eval_time: 14m}
      - alertname: RungTasksExpiring
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: Tasks on bad keep passing their deadlines before they can run.
              action: Find the queue and the priority that are behind with `rung queues QUEUE`, and add workers or resume it.

  - name: RungSeasonsBlocked
    interval: 1m
    input_series:
      - {series: 'rung_blocked_boards{instance="bad"}', values: 0 1x4}
      - {series: 'rung_blocked_boards{instance="ok"}', values: 0 1 0 0 0}
    alert_rule_test:
      - {alertname: RungSeasonsBlocked, eval_time: 2m}
      - alertname: RungSeasonsBlocked
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: Seasons on bad cannot close, because their close_queue takes no tasks.
              action: The log names the board. Delete or rename the key that has the queue's name, or give the board another queue.

  - name: RungNoLeader
    interval: 1m
    input_series:
      - {series: 'rung_is_leader{namespace="bad", instance="a"}', values: 1 0x9}
      - {series: 'rung_log_epoch{namespace="bad", instance="a"}', values: 3x9}
      - {series: 'rung_is_leader{namespace="bad", instance="b"}', values: 0x9}
      - {series: 'rung_log_epoch{namespace="bad", instance="b"}', values: 3x9}
      - {series: 'rung_is_leader{namespace="bad", instance="lone"}', values: 1x9}
      - {series: 'rung_is_leader{namespace="ok", instance="c"}', values: 1 0x9}
      - {series: 'rung_log_epoch{namespace="ok", instance="c"}', values: 3x9}
      - {series: 'rung_is_leader{namespace="ok", instance="d"}', values: 0 0 1x9}
      - {series: 'rung_log_epoch{namespace="ok", instance="d"}', values: 3x9}
    alert_rule_test:
      - {alertname: RungNoLeader, eval_time: 1m}
      - alertname: RungNoLeader
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: bad}
            exp_annotations:
              summary: No node of the cluster leads in bad.
              action: Writes fail until one leads. Read the nodes' logs, and check that PostgreSQL commits, which it does not while a synchronous standby is missing.

  - name: RungDatabaseUnreachable
    interval: 1m
    input_series:
      - {series: 'rung_database_reachable{namespace="bad", instance="a"}', values: 1 0x9}
      - {series: 'rung_database_reachable{namespace="bad", instance="b"}', values: 1 0x9}
      - {series: 'rung_database_reachable{namespace="ok", instance="c"}', values: 1 1 1 0 1}
    alert_rule_test:
      - {alertname: RungDatabaseUnreachable, eval_time: 1m}
      - alertname: RungDatabaseUnreachable
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: bad}
            exp_annotations:
              summary: PostgreSQL does not answer 2 of the nodes in bad.
              action: Read a node's log for the cause. Check PostgreSQL, its synchronous standbys and the network; service resumes by itself.

  - name: RungForwardingFails
    interval: 1m
    input_series:
      - {series: 'rung_forward_failures_total{instance="bad"}', values: 0+5x9}
      - {series: 'rung_database_reachable{instance="bad"}', values: 1x9}
      - {series: 'rung_forward_failures_total{instance="failover"}', values: 0 0 0 500x6}
      - {series: 'rung_database_reachable{instance="failover"}', values: 1x9}
      - {series: 'rung_forward_failures_total{instance="cut off"}', values: 0+5x9}
      - {series: 'rung_database_reachable{instance="cut off"}', values: 0x9}
    alert_rule_test:
      - {alertname: RungForwardingFails, eval_time: 2m}
      - alertname: RungForwardingFails
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations:
              summary: bad cannot forward calls to the leader.
              action: Its log names the address that it tried. Check the leader's --advertise, the nodes' certificates and the network between them.

  - name: RungReplicaLagging
    interval: 1m
    input_series:
      - {series: 'rung_is_leader{instance="leader"}', values: 1x9}
      - {series: 'rung_database_reachable{instance="leader"}', values: 1x9}
      - {series: 'rung_replica_lag_seconds{instance="bad"}', values: 30x9}
      - {series: 'rung_database_reachable{instance="bad"}', values: 1x9}
      - {series: 'rung_replica_lag_seconds{instance="ok"}', values: 4x9}
      - {series: 'rung_database_reachable{instance="ok"}', values: 1x9}
      - {series: 'rung_replica_lag_seconds{instance="cut off"}', values: 30x9}
      - {series: 'rung_database_reachable{instance="cut off"}', values: 0x9}
      - {series: 'rung_replica_lag_seconds{namespace="leaderless", instance="a"}', values: 30x9}
      - {series: 'rung_database_reachable{namespace="leaderless", instance="a"}', values: 1x9}
    alert_rule_test:
      - {alertname: RungReplicaLagging, eval_time: 1m}
      - alertname: RungReplicaLagging
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: bad is 30s behind the leader.
              action: Reads that opt in to it are that old, and it would be slow to take over. Check its CPU and its link to PostgreSQL.

  - name: RungBackupOverdue
    interval: 1m
    input_series:
      - {series: 'rung_is_leader{instance="bad"}', values: 1x200}
      - {series: 'rung_last_backup_timestamp_seconds{instance="bad"}', values: 0x200}
      - {series: 'rung_backup_interval_seconds{instance="bad"}', values: 3600x200}
      - {series: 'rung_is_leader{instance="ok"}', values: 1x200}
      - {series: 'rung_last_backup_timestamp_seconds{instance="ok"}', values: 0+60x200}
      - {series: 'rung_backup_interval_seconds{instance="ok"}', values: 3600x200}
      - {series: 'rung_is_leader{instance="unscheduled"}', values: 1x200}
      - {series: 'rung_last_backup_timestamp_seconds{instance="unscheduled"}', values: 0x200}
      - {series: 'rung_backup_interval_seconds{instance="unscheduled"}', values: 0x200}
    alert_rule_test:
      - {alertname: RungBackupOverdue, eval_time: 2h}
      - alertname: RungBackupOverdue
        eval_time: 3h
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: The last scheduled backup of bad is 3h 0m 0s old.
              action: Read the log of the backup's CronJob, or of rung-backup.service. If backups were stopped on purpose, take a last one with --every 0s.
