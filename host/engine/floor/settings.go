// Package floor decides when each agent speaks: it takes, leaves and yields the turn by least expected cost.
package floor

import "time"

// Settings are the `turns` config keys. What is left out comes from the preset.
type Settings struct {
	Preset      string         `option:"preset" doc:"A starting point for the other keys." default:"companion" choices:"kiosk,companion,meeting,game"`
	Eagerness   *float64       `option:"eagerness" doc:"0 speaks only when sure; 1 would rather butt in than miss a turn." min:"0" max:"1"`
	OutputDelay *time.Duration `option:"output_delay" doc:"The time from a take to the agent's first sound."`
	WaitForText bool           `option:"wait_for_text" doc:"Hold each take until its transcript is in."`
}
