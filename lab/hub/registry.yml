---
version: 0.1
log:
  level: warn
storage:
  filesystem:
    rootdirectory: "@STORAGE@"
http:
  addr: "@ADDRESS@"
  secret: lab
