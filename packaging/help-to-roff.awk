# Turns one of tenon's help texts into roff: that of `command`, or the program's if that is empty.

function escaped(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  gsub(/'/, "\\(aq", text)
  return "\\&" text
}

function start_section(title) {
  section = title
  if (command == "") print ".SH " toupper(title)
}

NR == 1 { summary = escaped($0); next }

/^$/ { next }

sub(/^Usage: /, "") {
  if (command == "") print ".SH NAME\ntenon \\- " summary "\n.SH SYNOPSIS\n" escaped($0)
  else print ".SS " escaped($0) "\n" summary
  next
}

# The page has these elsewhere: each command in a section of its own, and the global flags once.
/^(Commands|Global flags):$/ { section = ""; next }

sub(/^Exit status: /, "") { start_section("Exit status") }

/^[A-Z][a-z ]*:$/ {
  start_section(substr($0, 1, length($0) - 1))
  if (section == "Examples") print ".PP"
  next
}

section == "" { next }

{ sub(/^ +/, "") }

section == "Examples" { print ".EX\n$ " escaped($0) "\n.EE"; next }

section == "Flags" && match($0, /  +/) {
  print ".TP\n\\fB" escaped(substr($0, 1, RSTART - 1)) "\\fR\n" escaped(substr($0, RSTART + RLENGTH))
  next
}

{ print escaped($0) }
