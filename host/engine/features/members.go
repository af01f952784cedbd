package features

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/parley/parley/contracts"
	"github.com/parley/parley/host/engine/scene"
)

// everyone lists the agents and then the people, with the names that they were given.
func everyone(s *scene.Scene) (members []*contracts.Member) {
	for _, a := range s.Agents {
		members = append(members, &contracts.Member{Id: a.ID, Names: a.Names, Agent: true})
	}
	for _, p := range s.People {
		members = append(members, &contracts.Member{Id: p.ID, Names: p.Names})
	}
	return members
}

func hasName(m *contracts.Member, name string) bool {
	return slices.ContainsFunc(m.Names, func(own string) bool { return strings.EqualFold(own, name) })
}

// Members lists the agents and people that have names. An id that reads as a word, such as ana, is a name too.
func Members(s *scene.Scene) (members []*contracts.Member) {
	for _, m := range everyone(s) {
		isWord := utf8.RuneCountInString(m.Id) >= shortestName && !strings.ContainsFunc(m.Id, unicode.IsDigit)
		if isWord && m.Id != contracts.DefaultAgent && !hasName(m, m.Id) {
			m.Names = append(slices.Clip(m.Names), m.Id)
		}
		if len(m.Names) > 0 {
			members = append(members, m)
		}
	}
	return members
}

// MemberID gives the id of the agent or person that a game has named by id or by name, in any letter case.
func MemberID(s *scene.Scene, name string) string {
	if name == "" || name == contracts.Group || name == contracts.Other || s.Agent(name) != nil || s.Person(name) != nil {
		return name
	}
	for _, m := range everyone(s) {
		if strings.EqualFold(m.Id, name) || hasName(m, name) {
			return m.Id
		}
	}
	return name
}
