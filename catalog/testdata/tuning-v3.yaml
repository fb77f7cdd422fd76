version: 3
preload:
  lexical: 0.35
synonyms:
  issue: [ticket, bug report] # what support calls them
tools:
  github/*:
    tags: [code]
    needs: [sign_in]
  "*/close_*":
    aliases: [resolve]
  github/close_issue:
    generated:
      needs: [github/search_issues]
