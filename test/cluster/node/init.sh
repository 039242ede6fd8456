# The node's first process. It runs in new user, network, mount, PID, UTS and IPC namespaces, so
# nothing here touches the machine, and all of the node ends with it.
set -eu
mount --make-rshared /
mount -t proc proc /proc
for dir in /run /var/log /var/lib /opt; do
  mount -t tmpfs tmpfs "$dir"
done
ln -s "$1" /opt/node
hostname node

# Both ends of the link are in here: no packet can leave.
ip link set lo up
ip link add node type veth peer name nowhere
ip link set nowhere up
ip link set node up
ip address add "$2/24" dev node
ip route add default dev node
echo 1 >/proc/sys/net/ipv4/ip_forward

containerd --config=/opt/node/containerd.toml &
wait $!
