// The typefaces and colours of every report. Typst falls back on any other installed font for other scripts.
#let fonts = (
  "Segoe UI", "Noto Sans", "Helvetica Neue", "DejaVu Sans",
  "Microsoft YaHei", "PingFang SC", "Noto Sans CJK SC", "Noto Sans Devanagari", "Noto Sans Thai",
)
#let ink = rgb("#1b2430")
#let accent = rgb("#1f4e8c")
#let hairline = rgb("#d3d9e2")
#let wash = rgb("#f3f5f8")
#let tones = ("": ink, good: rgb("#17753a"), bad: rgb("#b3261e"), warning: rgb("#8a5a00"), muted: rgb("#586474"))
#let tints = ("": wash, good: rgb("#e8f5ec"), bad: rgb("#fdecea"), warning: rgb("#fff5dc"), muted: wash)

// Users' text. A word longer than `longest` letters, such as a serial, may break instead of leaving its cell.
#let plain(words, longest: 22) = if words.len() <= longest { words } else {
  let long = regex("[\\p{Latin}\\p{Cyrillic}\\p{Greek}!-~]{" + str(longest + 1) + ",}")
  if not words.contains(long) { return words }
  show long: word => word.text.clusters().map(box).join()
  words
}

#let small(words) = text(7.5pt, fill: tones.muted, weight: "regular", plain(words))
