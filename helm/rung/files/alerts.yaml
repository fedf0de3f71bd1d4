# Prometheus alert rules for servers scraped under the job name "rung".
#
# The nodes of a cluster all hold the same data, so alerts about the data leave out followers. The
# labels namespace and service, which the chart's ServiceMonitor sets, tell clusters apart.
groups:
  - name: rung
    rules:
      - alert: RungDown
        expr: up{job="rung"} == 0 or absent(up{job="rung"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Rung does not answer{{ with $labels.instance }} at {{ . }}{{ end }}."
          action: Read its log. If it is loading its data, let it finish; otherwise the last line says what to mend.

      - alert: RungRestarting
        expr: changes(process_start_time_seconds{job="rung"}[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has restarted {{ $value }} times in 30 minutes."
          action: Read the end of the previous log. If the kernel killed it, leave more room above --max-memory.

      - alert: RungRequestsFailing
        expr: |
          sum by (instance) (rate(rung_requests_total{code=~"UNAVAILABLE|INTERNAL|UNKNOWN|DATA_LOSS|RESOURCE_EXHAUSTED"}[5m]))
            / sum by (instance) (rate(rung_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} fails {{ $value | humanizePercentage }} of its requests."
          action: Find the code on the dashboard. RESOURCE_EXHAUSTED is memory or another limit; for the rest, read the log.

      - alert: RungAccessRefused
        expr: sum by (instance) (rate(rung_requests_total{code=~"UNAUTHENTICATED|PERMISSION_DENIED"}[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refuses access {{ $value | humanize }} times a second."
          action: Look for a client left with an old token, or with too weak a role or the wrong prefix.

      # Leaves out the methods that wait, or work in slices, on purpose.
      - alert: RungRequestsSlow
        expr: |
          histogram_quantile(0.99, sum by (instance, le) (rate(rung_request_duration_seconds_bucket{
            method!~".*/(PopDue|Purge|Redrive|EraseMember|blocking)|SortedSetService/Pop"}[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One request in 100 to {{ $labels.instance }} takes over 250 ms."
          action: If commits are slow too, it is the disk. Otherwise the log's slow requests name the method and the caller.

      - alert: RungCommitsSlow
        expr: histogram_quantile(0.99, rate(rung_commit_duration_seconds_bucket[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One commit in 100 on {{ $labels.instance }} takes over 100 ms."
          action: Every reply waits for this. Check the volume's IOPS limit and what else uses the disk; in a cluster, PostgreSQL and its standbys.

      - alert: RungMemoryHigh
        expr: rung_memory_used_bytes / rung_memory_limit_bytes > 0.8 unless on (instance) rung_is_leader == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of its memory limit."
          action: Raise the limit, or delete or expire what `rung keys --largest` finds.

      - alert: RungMemoryFull
        expr: rung_memory_used_bytes / rung_memory_limit_bytes > 0.97 unless on (instance) rung_is_leader == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is at its memory limit, where it refuses new data."
          action: Delete keys or purge dead tasks, which still works, or restart with a higher limit.

      # A checkpoint is written in full before the one it replaces is deleted.
      - alert: RungDiskLow
        expr: rung_disk_free_bytes < 2 * rung_checkpoint_bytes + 256 * 1024 * 1024
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanize1024 }}B of disk left."
          action: Grow the volume or remove other files from it before Rung refuses new data. Delete nothing in the data folder.

      - alert: RungDiskFull
        expr: rung_disk_free_bytes < rung_disk_needed_bytes
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is short of disk, and refuses new data."
          action: Grow the volume, or delete keys or purge dead tasks, which still works. Delete nothing in the data folder.

      - alert: RungQueueBehind
        expr: rung_queue_oldest_due_age_seconds > 300 unless rung_queue_paused == 1 unless on (instance) rung_is_leader == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A task on {{ $labels.queue }} has waited {{ $value | humanizeDuration }} for a worker."
          action: Start or add workers, or raise the queue's rate limit or its limit on tasks in flight. In an ordered queue, look for a failing task that holds its group. If the queue is (other), find it with `rung queues`.

      - alert: RungTasksDying
        expr: increase(rung_dead_letters_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Tasks on {{ $labels.instance }} are running out of attempts, or expiring."
          action: Find the queue with `rung queues` and the errors with `rung tasks QUEUE --state dead`; mend the worker, then `rung redrive`.

      # A queue that drops its expired tasks has no dead letters to show for them.
      - alert: RungTasksExpiring
        expr: rate(rung_tasks_expired_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Tasks on {{ $labels.instance }} keep passing their deadlines before they can run."
          action: Find the queue and the priority that are behind with `rung queues QUEUE`, and add workers or resume it.

      - alert: RungSeasonsBlocked
        expr: rung_blocked_boards > 0 unless on (instance) rung_is_leader == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Seasons on {{ $labels.instance }} cannot close, because their close_queue takes no tasks."
          action: The log names the board. Delete or rename the key that has the queue's name, or give the board another queue.

      # Only the nodes of a cluster report an epoch.
      - alert: RungNoLeader
        expr: max by (namespace, service) (rung_is_leader and on (instance) rung_log_epoch) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No node of the cluster leads{{ with $labels.namespace }} in {{ . }}{{ end }}."
          action: Writes fail until one leads. Read the nodes' logs, and check that PostgreSQL commits, which it does not while a synchronous standby is missing.

      - alert: RungDatabaseUnreachable
        expr: count by (namespace, service) (rung_database_reachable == 0)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "PostgreSQL does not answer {{ $value }} of the nodes{{ with $labels.namespace }} in {{ . }}{{ end }}."
          action: Read a node's log for the cause. Check PostgreSQL, its synchronous standbys and the network; service resumes by itself.

      # The window is shorter than the wait, so the calls that one failover breaks raise nothing.
      - alert: RungForwardingFails
        expr: rate(rung_forward_failures_total[2m]) > 0 and on (instance) rung_database_reachable == 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot forward calls to the leader."
          action: Its log names the address that it tried. Check the leader's --advertise, the nodes' certificates and the network between them.

      # Without a leader or a database every node lags, and RungNoLeader or RungDatabaseUnreachable says why.
      - alert: RungReplicaLagging
        expr: |
          rung_replica_lag_seconds > 5
            and on (instance) rung_database_reachable == 1
            and on (namespace, service) (rung_is_leader == 1 and on (instance) rung_database_reachable == 1)
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is {{ $value | humanizeDuration }} behind the leader."
          action: Reads that opt in to it are that old, and it would be slow to take over. Check its CPU and its link to PostgreSQL.

      # A scheduled backup says when the next is due. It may then be a tenth late, and take an hour.
      - alert: RungBackupOverdue
        expr: |
          (time() - rung_last_backup_timestamp_seconds > 1.1 * rung_backup_interval_seconds)
            and rung_backup_interval_seconds > 0 and on (instance) rung_is_leader == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The last scheduled backup of {{ $labels.instance }} is {{ $value | humanizeDuration }} old."
          action: Read the log of the backup's CronJob, or of rung-backup.service. If backups were stopped on purpose, take a last one with --every 0s.
