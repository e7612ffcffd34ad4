#!/bin/bash
# Runs a command beside a real Slurm of one node: one-node-slurm.sh FOLDER COMMAND...
# The node has one GRES for each GPU of stand-ins/gpus. All of it is in namespaces of its own, so
# it has no network but loopback, and no daemon outlives the command.
set -euo pipefail
if [ "$EUID" != 0 ]; then
    echo 'slurmd sets the groups of its jobs, so this has to run as root' >&2
    exit 1
fi
if [ "${SLURM_CONF-}" != "$1/slurm.conf" ]; then
    SLURM_CONF=$1/slurm.conf exec unshare --net --uts --pid --mount-proc --kill-child "$0" "$@"
fi
folder=$1
shift
PATH=$PATH:/usr/sbin
hostname localhost
ip link set lo up
# Without a second address, the resolver takes the machine for one without IPv4.
ip address add 127.0.0.2/8 dev lo

gres=
index=0
for node in /dev/dri/renderD*; do
    type=$(head -n 1 "$node" | cut -d : -f 1)
    # Slurm hands out only devices, and a stand-in's node is a plain file. This is /dev/null again.
    file=$folder/gpu$((index++))
    mknod "$file" c 1 3
    echo "Name=gpu Type=$type File=$file Flags=amd_gpu_env" >>"$folder/gres.conf"
    gres+=${gres:+,}gpu:$type:1
done
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthType=auth/none
CredType=cred/none
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
JobCompType=jobcomp/filetxt
JobCompLoc=$folder/jobs.txt
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 Gres=$gres
PartitionName=all Nodes=localhost Default=YES
END
mkdir -p "$folder/state" "$folder/spool"
slurmctld
slurmd
for _ in {1..120}; do
    if [ "$(sinfo --noheader --format=%t)" = idle ]; then
        # This shell is the first process here, and has to stay to reap the daemons' children.
        "$@"
        exit
    fi
    sleep 0.5
done
tail "$folder"/*.log >&2
exit 1
