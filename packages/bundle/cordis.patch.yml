# The same row id twice would stop the boot, so this first empties the group of each gate that is installed alone too.
- id: dsh-gates-single-bash-escalation-gate
  config: []
- id: dsh-gates-single-sandbox-ceiling
  config: []
- id: dsh-gates-single-command-denylist
  config: []
- id: dsh-gates-single-delegate-policy
  config: []
- insert:
    - id: dsh-gates-bundled-bash-escalation-gate
      name: cordis:group
      group: true
      config:
        - id: bash-escalation-gate
          name: dsh-gates/bash-escalation-gate
    - id: dsh-gates-bundled-sandbox-ceiling
      name: cordis:group
      group: true
      config:
        - id: sandbox-ceiling
          name: dsh-gates/sandbox-ceiling
    - id: dsh-gates-bundled-command-denylist
      name: cordis:group
      group: true
      config:
        - id: command-denylist
          name: dsh-gates/command-denylist
    - id: dsh-gates-bundled-delegate-policy
      name: cordis:group
      group: true
      config:
        - id: delegate-policy
          name: dsh-gates/delegate-policy
    # The banner and the page. DSH attaches a client module only to a row that has the package's own name.
    - id: gates-screen
      name: dsh-gates
