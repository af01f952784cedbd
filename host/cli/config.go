package cli

import "github.com/parley/parley/host/config"

// loadConfig reads the file that -c names, or gives the defaults.
func (a *app) loadConfig() (*config.Config, error) { return config.Load(a.configPath, a.builtins) }
