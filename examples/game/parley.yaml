# The tavern's host. It lists no agents: the page's characters join when it opens.
room: tavern

# Each tab plays in a room of its own, made when its first observation comes.
rooms: {serve: ["tavern-*"]}

sensors:
  - {name: game, plugin: mqtt}

# Somebody answers a remark to everyone.
turns: {preset: game}

mqtt:
  # Only the origins' pages may connect. The launcher overrides both keys with the addresses that it uses.
  websocket: 127.0.0.1:9001
  origins: ["http://127.0.0.1:8000", "http://localhost:8000"]
