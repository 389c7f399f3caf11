# Tickets of the last 19 days, dated by text with a two-digit year in four spellings. None is old. The events are.
graph:
  - |
    UNWIND range(0, 18) AS i WITH i, date() - duration({days: i}) AS t
    WITH i, right('0' + t.day, 2) AS d, right('0' + t.month, 2) AS m, toString(t.year % 100) AS y,
      split('JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC', ' ')[t.month - 1] AS month
    CREATE (:Ticket {id: i, creationDate: d + '/' + m + '/' + y + ' 16:12'}),
      (:Dotted {id: i, creationDate: d + '.' + m + '.' + y}),
      (:American {id: i, creationDate: m + '/' + d + '/' + y}),
      (:Named {id: i, creationDate: d + '-' + month + '-' + y}),
      (:YearFirst {id: i, creationDate: y + '/' + m + '/' + d})
  # Days past the twelfth, and months, leave only one way to read these.
  - |
    UNWIND range(0, 99) AS i WITH i, date() - duration({days: 7 * i + 3}) AS t
    CREATE (:Event {id: i, old: i > 51,
      createdAt: right('0' + t.month, 2) + '/' + right('0' + t.day, 2) + '/' + toString(t.year % 100)})
in_use:
  - MATCH (n) WHERE NOT n:Event OR NOT n.old RETURN n
old:
  - "MATCH (n:Event {old: true}) RETURN n"
