version: 2
preload:
  lexical: 0.35 # low, since small talk is rare here
tools:
  github/search_issues:
    aliases: [find_tickets]
