package access

import (
	"slices"
	"strings"
)

// inFolder returns the targets whose folder starts with a text, sorted by folder.
func (m *Model) inFolder(start string) []*Target {
	return m.folderRange(start, func(folder string) bool { return strings.HasPrefix(folder, start) })
}

func (m *Model) atFolder(folder string) []*Target {
	return m.folderRange(folder, func(other string) bool { return other == folder })
}

func (m *Model) folderRange(from string, belongs func(folder string) bool) []*Target {
	if m.byFolder == nil {
		m.byFolder = slices.SortedStableFunc(m.Targets(nil), func(a, b *Target) int { return strings.Compare(a.folder, b.folder) })
	}
	first, _ := slices.BinarySearchFunc(m.byFolder, from, func(t *Target, from string) int { return strings.Compare(t.folder, from) })
	end := first
	for end < len(m.byFolder) && belongs(m.byFolder[end].folder) {
		end++
	}
	return m.byFolder[first:end]
}
