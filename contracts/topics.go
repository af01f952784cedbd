package contracts

// TopicRoot is the first level of every MQTT topic.
const TopicRoot = "parley"

// ObserveTopic takes a room's observations, one or many lines a message.
func ObserveTopic(room string) string { return roomTopic(room, "observe") }

// UtteranceTopic carries every judgement.
func UtteranceTopic(room string) string { return roomTopic(room, "utterance") }

// AddressedTopic carries the final judgements addressed to an agent or to the group.
func AddressedTopic(room, agent string) string { return roomTopic(room, "agents/"+agent+"/addressed") }

// DecisionTopic carries an agent's decisions.
func DecisionTopic(room, agent string) string { return roomTopic(room, "agents/"+agent+"/decision") }

// PeopleTopic retains who is in a room.
func PeopleTopic(room string) string { return roomTopic(room, "people") }

// FloorTopic retains a room's conversations.
func FloorTopic(room string) string { return roomTopic(room, "floor") }

// StatusTopic retains the host's health.
func StatusTopic(room string) string { return roomTopic(room, "status") }

func roomTopic(room, leaf string) string { return TopicRoot + "/" + room + "/" + leaf }
