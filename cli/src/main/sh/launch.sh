# shellcheck shell=bash
# Starts the JVM of the installation in $home, with the script's arguments.

# A rebuild may repoint a link while this process runs, so it is followed once, here.
places=$(CDPATH='' cd -- "${home:?}" && pwd && pwd -P) || exit 4
installation=${places#*$'\n'}

# The command is the first argument that is neither an option nor an option's value.
command='' previous=''
for argument; do
  if [[ $argument != -* && $previous != --store && $previous != --config ]]; then
    command=$argument
    break
  fi
  previous=$argument
done

options=(
  --add-opens=java.base/java.nio=ALL-UNNAMED --enable-native-access=ALL-UNNAMED
  --sun-misc-unsafe-memory-access=allow -XX:+UseSerialGC -XX:-UsePerfData -Xlog:disable -Xlog:all=off
  -XX:+DisplayVMOutputToStderr "-Dperfquet.home=$installation" "-DZstdNativePath=$installation/native/libzstd-jni.so"
  -Darrow.enable_unsafe_memory_access=true -Darrow.allocation.manager.type=Unsafe
  "-Dperfquet.link=${places%%$'\n'*}"
)
starter=()
case $command in
bench | demo | doctor | record)
  # The command gets the environment as the caller gave it, before this shell touched it.
  mapfile -d '' environment <"/proc/$BASHPID/environ"
  exec {descriptor}< <(((${#environment[@]} == 0)) || printf '%s\0' "${environment[@]}")
  export PERFQUET_ENVIRONMENT=$descriptor
  starter=("$installation/native/perfquet-starter")
  # The optimising compiler would take more CPU from the measured program than it gives back.
  options+=(-Xrs -XX:TieredStopAtLevel=1 -XX:CICompilerCount=1 -Xms16m -Xmn4m -Xmx1g)
  ;;
# It is over before the optimising compiler pays, and would spend a third of a long list growing its heap.
runs) options+=(-XX:TieredStopAtLevel=1 -Xms384m -Xmn256m -XX:MaxRAMPercentage=50) ;;
import) options+=(-XX:TieredStopAtLevel=1 -Xms48m -Xmn32m -XX:MaxRAMPercentage=50) ;;
# Decoded pages must die young, or the heap grows to its limit before they are collected.
*) options+=(-Xms160m -Xmn128m -XX:MaxRAMPercentage=50) ;;
esac
cache=$installation/classes.aot
[[ $command == record ]] && cache=$installation/record.aot
[[ -f $cache ]] && options+=("-XX:AOTCache=$cache")
read -r -a extra <<<"${PERFQUET_JAVA_OPTS-}"

# These are meant for the measured program, not for perfquet.
unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS CLASSPATH LD_PRELOAD LD_AUDIT LANGUAGE
export LC_ALL=C.UTF-8 MALLOC_ARENA_MAX=2
exec "${starter[@]}" "$installation/java" "${options[@]}" "${extra[@]}" -cp "$installation/lib/*" \
  "${PERFQUET_MAIN:-dev.perfquet.cli.Main}" "$@"
