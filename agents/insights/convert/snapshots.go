package convert

import (
	"net/netip"
	"strings"

	"github.com/coldgraph/coldgraph/config"
)

const defaultDockerPort = 2375

// convertSnapshots fills the section snapshots from the transfer agent's file.
func (c *converter) convertSnapshots(file *agentFile) {
	c.convertImage(file)
	c.convertDockerHost(file)
	c.setText(file, "docker_repo_username", "snapshots.registry_user")
	c.setSecret(file, "docker_repo_passwd", "snapshots.registry_password")
	c.convertHostAddress(file)
	c.convertPorts(file)
	c.convertSnapshotLogin(file)
	if workers := file.integer("no_of_processes", 0); workers != 0 {
		c.set(file, "no_of_processes", "snapshots.workers", workers)
	}
	file.noteAll("not needed: a snapshot has volumes of its own, which are removed with it",
		"dynamicTemplate.hostVolume", "dynamicTemplate.mountVolume",
		"docker_csv_path", "dynamicTemplate.docker_csv_path")
}

func (c *converter) convertImage(file *agentFile) {
	image := file.text("dockerImageName")
	tag := file.text("dockerImageTag")
	if image != "" && tag != "" {
		image += ":" + tag
		file.note("dockerImageTag", "part of snapshots.image")
	}
	c.set(file, "dockerImageName", "snapshots.image", image)
}

func (c *converter) convertDockerHost(file *agentFile) {
	const hostKey, portKey = "dockerHost", "dockerPort"
	host := strings.TrimPrefix(file.text(hostKey), "tcp://")
	if host == "" {
		return
	}
	address := file.address(hostKey, host, portKey, defaultDockerPort)
	c.set(file, hostKey, "snapshots.docker_host", "tcp://"+address)
	file.note(hostKey, "plain TCP gives control of that host to all who reach the port, "+
		"so prefer the local socket or TLS")
	file.note(portKey, "part of snapshots.docker_host")
}

// convertHostAddress turns one old key into two: the address on which snapshots listen, and the host that users are
// told.
func (c *converter) convertHostAddress(file *agentFile) {
	const key = "hostAddress"
	host := file.text(key)
	ip, err := netip.ParseAddr(host)
	if err == nil {
		c.set(file, key, "snapshots.bind", host)
	} else if host != "" && host != "localhost" {
		file.note(key, "ports stay on 127.0.0.1 until you set snapshots.bind to this host's IP address")
	}
	if ip.IsUnspecified() {
		file.note(key, "set snapshots.host to the name under which users reach this host")
	} else {
		c.set(file, key, "snapshots.host", host)
	}
}

func (c *converter) convertPorts(file *agentFile) {
	const key = "dynamicTemplate.hostPort"
	listed := file.list(key)
	if len(listed) == 0 {
		return
	}
	var ports config.Ports
	if err := ports.UnmarshalText([]byte(strings.Join(listed, ","))); err != nil {
		file.fail(key, "%v", err)
		return
	}
	pairs := make([][]int, len(ports))
	for i, pair := range ports {
		pairs[i] = []int{pair.HTTP, pair.Bolt}
	}
	c.set(file, key, "snapshots.ports", pairs)
}

func (c *converter) convertSnapshotLogin(file *agentFile) {
	const passwordKey = "neo4j_password"
	file.note("neo4j_user_id", "not needed: the user of a snapshot is always neo4j")
	c.setSecret(file, passwordKey, "snapshots.password")
	password := file.text(passwordKey)
	if password == "" {
		file.note(passwordKey, "Insights shows its users no password, so set %s to one that they know",
			config.Variable("snapshots.password"))
		return
	}
	if err := config.CheckSnapshotPassword(config.Secret(password)); err != nil {
		file.note(passwordKey, "choose a new one: %v", err)
	}
}
