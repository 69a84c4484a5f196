// One equation, on a page the shape of a slide's body, so that all come out at one size if they fit.
#set page(width: 9in, height: 3.7in, margin: 0.1in)
#set text(size: 28pt)
#show: body => align(center + horizon, layout(room => {
  let size = measure(body)
  let factor = calc.min(1, room.width / size.width, room.height / size.height)
  scale(factor * 100%, reflow: true, box(width: size.width, body))
}))
