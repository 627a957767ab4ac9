version: 1
type: kandev_workflow
workflows:
  - name: Second opinion
    description: One profile builds. Another reviews the change with a fresh context, before you look.
    steps:
      - name: Backlog
        position: 0
        color: bg-neutral-400
        allow_manual_move: true
      - name: Build
        position: 1
        color: bg-blue-500
        is_start_step: true
        allow_manual_move: true
        events:
          on_enter:
            - type: auto_start_agent
          on_turn_complete:
            - type: move_to_next
      - name: Second opinion
        position: 2
        color: bg-purple-500
        allow_manual_move: true
        agent_profile:
          agent_name: Reviewer # stands for the profile that is chosen when the workflow is created
        prompt: |
          Another agent has worked on the task below, in this folder. Review its work, and change no file.

          Read everything that differs from the base branch, committed or not, and the code around it. Run the tests if you can. Look for what the task asks for and did not get, for bugs, for ways to lose data or let an attacker in, and for changes that no test covers. Leave matters of taste alone.

          Start your answer with "Ready to merge" or "Needs changes". Then list what you found, worst first, each with its file and line, what goes wrong, and the smallest fix. Say what you could not check.

          The task:

          {{task_prompt}}
        events:
          on_enter:
            - type: reset_agent_context
            - type: auto_start_agent
          on_turn_complete:
            - type: move_to_next
      - name: Review
        position: 3
        color: bg-yellow-500
        allow_manual_move: true
        events:
          on_turn_start:
            - type: move_to_step
              config:
                step_position: 1
      - name: Done
        position: 4
        color: bg-green-500
        allow_manual_move: true
