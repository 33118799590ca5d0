// Sets each word by itself, so that writing this as PDF/A names every character that has no glyph.
#import "style.typ": fonts
#set document(title: "Glyphs", date: datetime.today())
#set text(font: fonts)
#for word in json(bytes(sys.inputs.content)) { par(word) }
