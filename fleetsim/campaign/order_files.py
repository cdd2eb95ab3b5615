"""`brief` and `play_orders`, with which a human plays by editing an orders file beside the save."""

from dataclasses import dataclass
from pathlib import Path

from fleetsim.campaign.orders import TurnOrders
from fleetsim.campaign.session import Campaign, CampaignSource, SideKey, open_campaign
from fleetsim.campaign.text_report import format_report, render_orders_template
from fleetsim.config.catalog import normalize_top_level
from fleetsim.config.document import read_document
from fleetsim.errors import Fault, InputError, add_error_location
from fleetsim.formatting import to_slug
from fleetsim.names import deduplicate_names
from fleetsim.storage.atomic_write import check_writable, is_read_only, write_with_checksum
from fleetsim.storage.checksum import has_valid_checksum

_ORDERS_SUFFIX = ".toml"


@dataclass(frozen=True)
class Briefing:
    """The result of `brief`.

    Attributes:
        side: The side's name.
        report: The lines of its report.
        orders: The path of its orders file, or None if the side is eliminated or the campaign is over.
    """

    side: str
    report: list[str]
    orders: Path | None


def brief(war: CampaignSource, side: SideKey | None = None) -> Briefing:
    """Build a human side's report, and write its orders file unless an edited or read-only one exists.

    Args:
        war: A `Campaign`, or the path of a save.
        side: The side's name, or its index from 0. By default the only human side.

    Returns:
        The report, and the path of the orders file.

    Raises:
        InputError: The save cannot be opened, `side` does not identify a human side, the campaign has no save file,
            or the orders file cannot be written.
    """
    campaign = open_campaign(war)
    side_name = resolve_human_side(campaign, side)
    if campaign.is_over or side_name not in campaign.humans:
        return Briefing(side_name, format_report(campaign.view(side_name)), None)
    path = get_player_file_path(campaign, side_name, _ORDERS_SUFFIX)
    if not path.exists():
        _write_orders_template(campaign, side_name, autopilot=False)
    elif has_valid_checksum(path) and not is_read_only(path):
        autopilot = normalize_top_level(read_document(path)).get("autopilot") is True
        _write_orders_template(campaign, side_name, autopilot=autopilot)
    return Briefing(side_name, format_report(campaign.view(side_name)), path)


def play_orders(war: CampaignSource) -> Campaign:
    """Play one turn from every human side's orders file, and replace each file with the next turn's.

    Args:
        war: A `Campaign`, or the path of a save.

    Returns:
        The campaign, after the turn.

    Raises:
        InputError: The campaign is over or has no human side left, or an orders file is missing, invalid or not
            writable. The turn is then not played.
    """
    campaign = open_campaign(war)
    if not (campaign.humans or campaign.is_over):
        raise InputError("no human side is left in this campaign, so there are no orders files to play")
    orders_by_side = {} if campaign.is_over else _read_orders_files(campaign)
    campaign.play(orders_by_side)  # raises if the campaign is over
    if not campaign.is_over:
        for side_name in campaign.humans:
            _write_orders_template(campaign, side_name, autopilot=orders_by_side[side_name].autopilot)
    return campaign


def _read_orders_files(campaign: Campaign) -> dict[SideKey, TurnOrders]:
    """Read every human side's file and check that it can be replaced. One `InputError` lists all their faults."""
    orders_by_side: dict[SideKey, TurnOrders] = {}
    faults: list[Fault] = []
    for side_name in campaign.humans:
        try:
            path = get_player_file_path(campaign, side_name, _ORDERS_SUFFIX)
            orders_by_side[side_name] = _read_orders_file(campaign, side_name, path)
            check_writable(path, overwrite=True, can_overwrite=has_valid_checksum)
        except InputError as error:
            faults += error.faults
    if faults:
        raise InputError(*faults)
    return orders_by_side


def _read_orders_file(campaign: Campaign, side_name: str, path: Path) -> TurnOrders:
    with add_error_location(file=path):
        if not path.exists():
            raise InputError(f"{side_name} has no orders file; request its briefing to create one")
        document = normalize_top_level(read_document(path))
        if "turn" not in document:
            cause = f"is required, so that no orders are played twice; write turn = {campaign.turn + 1}"
            raise InputError(Fault(cause, "turn"))
        return campaign.check(side_name, document)


def _write_orders_template(campaign: Campaign, side_name: str, *, autopilot: bool) -> None:
    path = get_player_file_path(campaign, side_name, _ORDERS_SUFFIX)
    with write_with_checksum(path, overwrite=True) as pending_file:
        template = render_orders_template(campaign.view(side_name), autopilot=autopilot)
        pending_file.temporary_path.write_text(template, "utf-8")


def resolve_human_side(campaign: Campaign, side: SideKey | None) -> str:
    """Return the name of the human side `side`, which may be None if there is only one."""
    config = campaign.config
    human_names = [side_spec.name for side_spec in config.map.sides if side_spec.player == "human"]
    if not human_names:
        raise InputError("this campaign has no human side")
    side_name = human_names[0] if side is None else config.side_names[config.get_side_index(side)]
    if side_name not in human_names or (side is None and len(human_names) > 1):
        raise InputError(f"side must name a human side: {', '.join(human_names)}")
    return side_name


def get_player_file_path(campaign: Campaign, side_name: str, suffix: str) -> Path:
    """Return the path, beside the save, of the side's orders file or map image."""
    if campaign.path is None:
        raise InputError("this campaign has no save file, so it cannot have orders files")
    side_names = campaign.config.side_names
    slug = deduplicate_names(map(to_slug, side_names))[side_names.index(side_name)]
    return campaign.path.with_name(f"{campaign.path.name.removesuffix('.save')}-{slug}{suffix}")
