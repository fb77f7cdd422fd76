# Owned by the platform team.
version: 1
tools:
  # People say "ticket", and the tool does not.
  github/search_issues:
    tags: [bugs, tracker] # used as filters too
    aliases: [find_tickets]
    examples:
      - Which open bugs mention login?
      - "status: open"
    generated:
      tags: [crash]
      aliases: [open tickets]
      examples:
        - any tickets about the crash
  weather:
    generated:
      examples:
        - 今天北京天气
# The end.
