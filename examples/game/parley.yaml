# The tavern's host. It lists no agents: the page's characters join when it opens.
room: tavern

# Each tab plays in a room of its own, made when its first observation comes.
rooms: {serve: ["tavern-*"]}

sensors:
  - {name: game, plugin: mqtt}

# Somebody answers a remark to everyone.
turns: {preset: game}

mqtt:
  websocket: 127.0.0.1:9001
  # Only these pages may connect. The launcher overrides them with the address that it serves at.
  origins: ["http://127.0.0.1:8000", "http://localhost:8000"]
