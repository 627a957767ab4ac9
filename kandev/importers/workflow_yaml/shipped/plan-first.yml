version: 1
type: kandev_workflow
workflows:
  - name: Plan first
    description: The agent writes a plan. Answer to have it revised, or move the card to Build to approve it.
    steps:
      - name: Backlog
        position: 0
        color: bg-neutral-400
        allow_manual_move: true
      - name: Plan
        position: 1
        color: bg-purple-500
        is_start_step: true
        allow_manual_move: true
        prompt: |
          Plan the task below. Read the code that it touches, but change no file: a person approves the plan first.

          End your turn with a plan that takes two minutes to read:
          - what will be different for the user
          - which files change, and how
          - how you will check that it works
          - what you assumed, and any question whose answer would change the plan

          The task:

          {{task_prompt}}
        events:
          on_enter:
            - type: enable_plan_mode
            - type: auto_start_agent
          on_turn_complete:
            - type: move_to_next
          on_exit:
            - type: disable_plan_mode
      - name: Approve
        position: 2
        color: bg-orange-500
        allow_manual_move: true
        events:
          on_turn_start:
            - type: move_to_previous
      - name: Build
        position: 3
        color: bg-blue-500
        allow_manual_move: true
        prompt: |
          Build the task below, following the latest plan in this conversation, which is now approved. If the plan turns out to be wrong in a way that matters, stop and say why instead of building something else.

          Run the checks that cover your change. End with what you changed, what you ran, and where you left the plan.

          The task:

          {{task_prompt}}
        events:
          on_enter:
            - type: auto_start_agent
          on_turn_complete:
            - type: move_to_next
      - name: Review
        position: 4
        color: bg-yellow-500
        allow_manual_move: true
        events:
          on_turn_start:
            - type: move_to_previous
      - name: Done
        position: 5
        color: bg-green-500
        allow_manual_move: true
