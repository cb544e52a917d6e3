# What follows the settings in each of a cell's compilers. Those give root, source, language,
# offloads and exact, and the functions that start the launcher with the cell's flags.

# No stage may see a folder that belongs to one cell, or no other cell could reuse it.
PATH=${PATH#"$root/.toolchain/bin:"}

links=1 shares=1
for word; do
  case $language,$word in
  sycl,-fsycl | cuda,cuda | hip,hip | cuda,-xcuda | hip,-xhip) offloads=1 ;;
  cuda,*.cu | hip,*.hip | cuda,-fgpu-rdc | hip,-fgpu-rdc | hip,--hip-link) offloads=1 ;;
  sycl,-fno-sycl) offloads= ;;
  *,-c | *,-S | *,-E | *,-M | *,-MM | *,-fsyntax-only) links= ;;
  *,-gsplit-dwarf* | *,-save-temps*) shares= ;;
  esac
done
case $#,$1 in 0, | 1,-*) query "$@" ;; esac

case $PWD/ in
*/CMakeFiles/CMakeScratch/* | */CMakeFiles/CMakeTmp/* | */CMakeFiles/*/CompilerId*/)
  unset OFFLOADKIT_RECORDS OFFLOADKIT_PEERS
  probes=1
  ;;
*) probes= ;;
esac
case $PWD/ in "$root"/*/*) ;; *) shares= ;; esac

if [ "$shares" ] && [ ! "$exact" ]; then
  up= rest=${PWD#"$root"/}/
  while [ "$rest" ]; do up=../$up rest=${rest#*/}; done
  case $PWD/ in "$root"/cmake/*) back=./${up#../} ;; *) back=${up}cmake/ ;; esac

  # Sources and folders of headers that lie in the cell's own folder get relative paths.
  if [ ! "$links" ]; then
    previous=
    for word; do
      shift
      # A probe is built once, and its dependency file would hold its random name.
      case $probes,$previous,$word in
      1,*,-MD | 1,*,-M[TF] | 1,-M[TF],*) previous=$word && continue ;;
      esac
      option= path=
      case $previous,$word in
      -I,* | -isystem,* | -iquote,*) path=$word ;;
      *,*.[cC] | *,*.cc | *,*.c[px][px] | *,*.cu | *,*.sycl | *,*.hip) path=$word ;;
      *,-I*) option=-I path=${word#-I} ;;
      esac
      previous=$word
      case $probes,$path/ in
      1,"$PWD"/*) word=$option.${path#"$PWD"} ;;
      *,"$root"/cmake/*) path=${path#"$root"/cmake} word=$option$back${path#/} ;;
      *,"$root"/source/*) word=$option$up${path#"$root"/} ;;
      esac
      set -- "$@" "$word"
    done
  fi
  case $PWD/ in
  "$root"/source/*) folder=$source${PWD#"$root"/source} ;;
  *) folder=. ;;
  esac
  [ "$source" ] && set -- "-ffile-prefix-map=${up}source/=$source/" "$@"
  set -- "-fdebug-compilation-dir=$folder" "$@"
fi

# A probe chooses its own mode, and serves all modes if it chooses none.
[ "$probes" ] && launch "$@"
launch_in_mode "$@"
