-- Read a cell's HTML output, such as a DataFrame, as pandoc's own tables and paragraphs.

local not_our_headings = {
  Header = function(heading) return pandoc.Para(pandoc.Strong(heading.content)) end,
  Plain = function(line) return #line.content > 0 and line or {} end,
  RawInline = function() return {} end, -- a style sheet
  Div = function(div) return div.content end,
}

function RawBlock(raw)
  if raw.format == "html" then
    return pandoc.read(raw.text, "html").blocks:walk(not_our_headings)
  end
end
