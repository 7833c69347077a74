package cli

import "github.com/feedlatch/feedlatch/internal/config"

func (a *app) source() config.Source { return config.Source{File: a.configFile, DataDir: a.dataDir} }
