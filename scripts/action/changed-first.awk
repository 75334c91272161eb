# Reads `git diff --unified=0 --no-prefix`, then (with report=1) `brickguard check --format github`.
# GitHub shows only a step's first ten errors and warnings, so those on changed lines go first, then those in changed files.

!report && /^\+\+\+ / {
  file = substr($0, 5)
  sub(/\t$/, "", file)
  gsub(/%/, "%25", file); gsub(/:/, "%3A", file); gsub(/,/, "%2C", file)
  changed[file] = 1
}

!report && /^@@ / {
  count = split(substr($3, 2), hunk, ",") > 1 ? hunk[2] : 1
  for (at = 0; at < count; at++) changed[file ",line=" (hunk[1] + at)] = 1
}

report {
  split(substr($0, index($0, "file=") + 5), place, ",")
  rank = ((place[1] "," place[2]) in changed) ? 1 : (place[1] in changed) ? 2 : 3
  lines[rank, ++total[rank]] = $0
}

END {
  for (rank = 1; rank <= 3; rank++) for (at = 1; at <= total[rank]; at++) print lines[rank, at]
}
