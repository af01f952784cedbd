offset: 10s
names: {Mother: mum}
tiers:
  - {tier: "{person} says", as: speech}
  - {tier: "{person} to", as: label}
  - {tier: "{person} head", as: gaze, values: {away: Mother}, between: agent}
  - {tier: robot, as: prompt}
  - {tier: leads, as: leader}
  - {tier: score, as: signal}
