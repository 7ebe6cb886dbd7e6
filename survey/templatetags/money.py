from django import template

from survey.rules.money import format_money

register = template.Library()

register.filter("money", format_money)
