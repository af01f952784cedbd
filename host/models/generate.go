package models

//go:generate sh generate.sh
