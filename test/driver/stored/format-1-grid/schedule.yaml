estimated_cycles: 274
cgras:
- row: 0
  column: 0
  tasks:
  - task: Task_0
    shape: 1x2
    kernels: [Task_0]
    after: []
    estimated_start: 1
    estimated_end: 273
- row: 0
  column: 1
  tasks:
  - task: Task_0
    shape: 1x2
    kernels: [Task_0]
    after: []
    estimated_start: 1
    estimated_end: 273
