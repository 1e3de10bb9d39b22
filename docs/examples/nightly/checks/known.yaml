version: 1
defects:
  - component: autoscaler
    reason: after a restart, nodes that are still booting are ordered again
    cases:
      test_workers.py::test_a_restart_orders_no_worker_twice: "[2, 2] == [2]"
